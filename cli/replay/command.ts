// `replay` takes a recording through today's code, tells what happened in it, or sends its events
// to live functions.
//
//   recording.ts   streams a file's entries: lines.ts unwraps a line, and record-line.ts reads it,
//                  through migrations/
//   selection.ts   picks the decisions of one resource, or since a time
//   replay.ts      decides each record again (decide-again.ts); update.ts writes the new plans back
//   timeline/      lists what the recorded plans changed
//   send.ts        posts the events, in the order that outbox.ts keeps
//   report.ts      words a finding; json-list.ts prints findings or a timeline as JSON
//
// A recording may be far larger than the heap, so nothing here keeps a list of lines or findings.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { readToken } from '../../triggers/delivery/token.ts';
import { examples, outputOption } from '../flags.ts';
import { print, standardOutput } from '../terminal/output.ts';
import { parseResource, parseSince, type Selection } from './selection.ts';
import type { SendOptions } from './send.ts';

type ReplayFlags = Partial<SendOptions> &
  Selection & { update?: boolean; timeline?: boolean; output?: 'json'; tokenFile?: string };

/** The flags that change or send a whole recording. */
const wholeFile = ['update', 'to'];

/** Adds `replay`. */
export function addReplay(parent: Command): void {
  parent
    .command('replay')
    .summary(
      "decide recorded calls again with today's code, tell what happened, or send their events",
    )
    .description(
      "Run today's decide on each record of a recording, without a cluster, and show where the plan differs. " +
        'With --timeline, tell what the recorded functions did instead. ' +
        'With --to, send the recorded CloudEvents to live functions instead. ' +
        'Exits with 1 if a plan differs, a record cannot be replayed, or a call fails.',
    )
    .argument(
      '<file...>',
      'a log of functions that record, or a file of `run --record`; - is standard input',
    )
    .addOption(
      new Option(
        '--timeline',
        'list the changed conditions, events and writes, in order',
      ).conflicts(wholeFile),
    )
    .addOption(
      new Option('--resource <name>', 'only this one: [KIND/][NAMESPACE/]NAME')
        .argParser(parseResource)
        .conflicts(wholeFile),
    )
    .addOption(
      new Option('--since <time>', 'only from this time on, or in the last 30m, 2h and so on')
        .argParser((text) => parseSince(text, new Date()))
        .conflicts(wholeFile),
    )
    .addOption(outputOption().choices(['json']).conflicts(wholeFile))
    .addOption(new Option('--update', "write today's plans into the file").conflicts('to'))
    .option(
      '--to <url>',
      "post the events here; {function} stands for each function's name",
      parseUrl,
    )
    .option('--token-file <file>', 'with --to, send the token in this file with each event')
    .option('--duplicate', 'with --to, send each event twice')
    .option('--shuffle', 'with --to, send in random order')
    .addOption(
      new Option('--seed <number>', 'repeat an order of --shuffle')
        .argParser(parseSeed)
        .implies({ shuffle: true }),
    )
    .addHelpText(
      'after',
      examples(
        ['Would this release decide as the recorded one did?', 'replay incident.log'],
        ['What happened to one Neutron?', 'replay incident.log --timeline --resource neutron'],
        ['Accept an intended change', 'replay --update test/recordings/*.jsonl'],
        [
          'Upset the delivery',
          "replay incident.log --to 'http://127.0.0.1:8080/{function}' --duplicate --shuffle",
        ],
      ),
    )
    .action(async (files: string[], _flags, command: Command) => {
      if (!(await replay(files, command.optsWithGlobals<ReplayFlags>()))) {
        process.exitCode = 1;
      }
    });
}

/** Returns whether all was well. */
async function replay(files: string[], flags: ReplayFlags): Promise<boolean> {
  if (flags.to) {
    return send(files, { ...flags, to: flags.to, token: await tokenIn(flags.tokenFile) });
  }
  if (flags.duplicate || flags.shuffle) {
    throw new Error('--duplicate, --shuffle and --seed need --to');
  }
  if (flags.tokenFile !== undefined) {
    throw new Error('--token-file needs --to');
  }
  const json = flags.output === 'json';
  if (flags.timeline) {
    const { printTimeline } = await import('./timeline/index.ts');
    const warn = (line: string): void => print([line], process.stderr);
    return printTimeline(files, { ...flags, json, warn }, standardOutput());
  }
  const { replayAsJson, replayFiles } = await import('./replay.ts');
  return (json ? replayAsJson : replayFiles)(files, flags, standardOutput());
}

/** Read once, so that the file may be a pipe. */
async function tokenIn(file: string | undefined): Promise<string | undefined> {
  return file === undefined ? undefined : readToken(file, '--token-file');
}

async function send(files: string[], options: SendOptions): Promise<boolean> {
  const { sendFile } = await import('./send.ts');
  let ok = true;
  for (const file of files) {
    ok = (await sendFile(file, options, standardOutput())) && ok;
  }
  return ok;
}

function parseUrl(url: string): string {
  const sample = url.replaceAll('{function}', 'gate');
  if (/^https?:\/\/[^{}]+$/.test(sample) && URL.canParse(sample)) {
    return url;
  }
  throw new InvalidArgumentError(
    'Expected an http or https URL, with {function} as its only placeholder.',
  );
}

function parseSeed(text: string): number {
  if (/^\d{1,15}$/.test(text)) {
    return Number(text);
  }
  throw new InvalidArgumentError('Expected a whole number of up to 15 digits.');
}
