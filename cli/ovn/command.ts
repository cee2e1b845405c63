// The `ovn` commands. For a Neutron in a cluster, the operator does the work; these ask and show.
// audit/ has the forms that use no cluster.
//
//   request.ts         asks through an annotation, for check.ts and cluster-audit.ts
//   stored.ts, log.ts  get a report: from its ConfigMap, or by reading a saved log
//   show.ts            prints a report, as render.ts and findings.ts word it
//   repair.ts          shows what would be repaired, asks, and creates the OVNRepair
//                      (targeted-repair.ts for an audit's report, cluster-undo.ts for an undo)
//   follow-repair.ts   follows that to its end; render-repair.ts words its terms and its outcome
//   history.ts         lists the stored reports and the repairs
import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type ClusterFlags,
  duration,
  examples,
  type OutputFlags,
  outputOption,
  wholeNumber,
} from '../flags.ts';
import { addAudit, addDirectRepairOptions, addUndo, runDirectRepair } from './audit/command.ts';
import { repeated, requireOneForm, ttlOption } from './audit/flags.ts';
import type { CheckFlags } from './check.ts';
import type { RepairFlags } from './repair.ts';
import type { ReportFlags } from './show.ts';

const VERDICT_EXITS = '\nExit status: 0 in sync, 1 drift, 2 inconclusive, 3 error.';
const REPORT_ID = /^[0-9a-f]{12}$/;
const ALL = 'list every finding; by default, all deletions and the first 25 of each other action';

/** Adds the `ovn` commands. */
export function addOvn(parent: Command): void {
  const ovn = parent
    .command('ovn')
    .summary('find and repair drift between Neutron and OVN')
    .description("Find and repair drift between Neutron's database and OVN's Northbound database.")
    .addHelpText(
      'after',
      examples(
        ['Audit now', 'ovn audit neutron'],
        ['Mend what that found, while the API serves', 'ovn repair neutron'],
        ["Compare with Neutron's sync utility", 'ovn check neutron'],
        ['Repair what that found', 'ovn repair neutron --stop-api'],
      ),
    );
  addAudit(ovn);
  addCheck(ovn);
  addReport(ovn);
  addRepair(ovn);
  addUndo(ovn);
  addHistory(ovn);
}

function addCheck(ovn: Command): void {
  ovn
    .command('check')
    .summary('compare now, and show the report')
    .description(
      'Compare now, whether or not a schedule exists, and show the report. Neither database is changed.',
    )
    .argument('<name>', 'the Neutron')
    .addOption(
      new Option('--timeout <duration>', 'how long to wait')
        .argParser(duration)
        .default(3600, '1h'),
    )
    .option('--all', ALL)
    .addOption(outputOption())
    .addHelpText('after', VERDICT_EXITS)
    .addHelpText(
      'after',
      examples(
        ['Compare, with progress', 'ovn check neutron -n openstack'],
        ['In a script', 'ovn check neutron --timeout 10m -o json > report.json'],
      ),
    )
    .action(async (name: string, _flags, command: Command) => {
      const { check } = await import('./check.ts');
      await check(name, command.optsWithGlobals<CheckFlags>());
    });
}

function addReport(ovn: Command): void {
  ovn
    .command('report')
    .summary('show the newest drift report, or that of a saved log')
    .description(
      "Show a Neutron's newest drift report, or its newest audit's if it has none. Or make a report from any log of neutron-ovn-db-sync-util.",
    )
    .argument('[name]', 'the Neutron')
    .option('--log <file>', 'read this log, or standard input for -, and use no cluster')
    .addOption(
      new Option(
        '--report <id>',
        "show this stored report, an audit's too; `ovn history` lists them",
      )
        .argParser(reportId)
        .conflicts('log'),
    )
    .option('--all', ALL)
    .addOption(outputOption())
    .addHelpText('after', VERDICT_EXITS)
    .addHelpText(
      'after',
      examples(
        ['The newest comparison', 'ovn report neutron -n openstack'],
        ['A log from any deployment', 'ovn report --log sync.log'],
        ['From standard input, as data', 'ovn report --log - -o json < sync.log'],
      ),
    )
    .action(async (name: string | undefined, _flags, command: Command) => {
      const flags = command.optsWithGlobals<ReportFlags & { log?: string }>();
      if (name !== undefined && flags.log === undefined) {
        const { reportStored } = await import('./stored.ts');
        await reportStored(name, flags);
      } else if (name === undefined && flags.log) {
        const { reportLog } = await import('./log.ts');
        await reportLog(flags.log, flags);
      } else {
        command.error("error: give either a Neutron's name or --log FILE");
      }
    });
}

const REPAIR_EXAMPLES = examples(
  ['Mend one finding of the newest audit', 'ovn repair neutron --only 5d41402abc4b'],
  ['Repair with the API stopped', 'ovn repair neutron -n openstack --stop-api'],
  [
    'Approve a report that you have read',
    'ovn repair neutron --stop-api --report 3b8beec73005 --yes',
  ],
  ['Pick a repair up again after Ctrl-C', 'ovn repair neutron --follow'],
  [
    "An audit's findings, with no cluster",
    'ovn repair --config-file neutron.conf --report report.json --undo-file undo.json',
  ],
);

function addRepair(ovn: Command): void {
  const choices = [
    'stopApi',
    'live',
    'report',
    'maxDeletions',
    'skipBackup',
    'deadline',
    'yes',
    'only',
    'deleteForeign',
    'ttl',
  ];
  const repair = ovn
    .command('repair')
    .summary('repair the drift of a report, after asking')
    .description(
      'Show what a repair would create and delete, ask, then create an OVNRepair and follow it. ' +
        "By default it mends the findings of the newest audit, stops nothing, and keeps an undo record. With --stop-api or --live, Neutron's sync utility repairs all that its own report shows, and is refused if there is more.",
    )
    .argument('[name]', 'the Neutron')
    .addOption(
      new Option('--stop-api', 'stop the API and the maintenance worker meanwhile').conflicts(
        'live',
      ),
    )
    .option(
      '--live',
      'leave them running; a port that is created meanwhile can be deleted from OVN',
    )
    .option(
      '--report <id>',
      "approve this report (default: the newest); with no cluster, the report's file",
    )
    .option(
      '--only <id>',
      "approve only an audit's findings with this id or key; may be repeated",
      repeated,
    )
    .option('--delete-foreign', "also delete an audit's foreign rows, which Neutron did not make")
    .option('--max-deletions <count>', 'refuse to delete more objects (default: 10)', wholeNumber)
    .option('--skip-backup', 'take no Northbound snapshot, and so have no way back')
    .option(
      '--deadline <duration>',
      'how long it may wait for its turn, and then take (default: 1h)',
      duration,
    )
    .addOption(ttlOption())
    .option('-y, --yes', 'do not ask')
    .addOption(new Option('--follow', 'start nothing; follow the newest repair').conflicts(choices))
    .option('--all', ALL)
    .addOption(outputOption());
  addDirectRepairOptions(repair)
    .addHelpText(
      'after',
      '\nExit status: 0 repaired or nothing to repair, 1 declined, refused or failed, 2 repaired but the API is not back, 3 error.',
    )
    .addHelpText('after', REPAIR_EXAMPLES)
    .action((name: string | undefined, _flags, command: Command) => runRepair(name, command));
}

async function runRepair(name: string | undefined, command: Command): Promise<void> {
  requireOneForm(command, name, [
    '--stop-api',
    '--live',
    '--skip-backup',
    '--deadline',
    '--ttl',
    '--follow',
  ]);
  if (name === undefined) {
    await runDirectRepair(command);
    return;
  }
  const flags = command.optsWithGlobals<RepairFlags>();
  if (flags.report !== undefined && !REPORT_ID.test(flags.report)) {
    command.error(
      `error: option '--report <id>' argument '${flags.report}' is invalid. A report's id is 12 hexadecimal digits, as \`ovn report\` shows it.`,
    );
  }
  const { repair } = await import('./repair.ts');
  await repair(name, flags);
}

function addHistory(ovn: Command): void {
  ovn
    .command('history')
    .summary('list the stored reports and the repairs')
    .description(
      'List the reports that a Neutron still has, of audits and of the sync utility, and its OVNRepairs. The oldest comes first.',
    )
    .argument('<name>', 'the Neutron')
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        ['List them', 'ovn history neutron -n openstack'],
        ['Then read one', 'ovn report neutron --report 3b8beec73005'],
      ),
    )
    .action(async (name: string, _flags, command: Command) => {
      const { history } = await import('./history.ts');
      await history(name, command.optsWithGlobals<ClusterFlags & OutputFlags>());
    });
}

function reportId(text: string): string {
  if (REPORT_ID.test(text)) {
    return text;
  }
  throw new InvalidArgumentError(
    "A report's id is 12 hexadecimal digits, as `ovn history` shows it.",
  );
}
