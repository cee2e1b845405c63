// The kubectl plugin, `kubectl neutron`. This file runs the command, and turns any error into one
// message and an exit code. program.ts has the tree of commands, and kubectl-flags.ts lets them
// take each form of a flag that kubectl does.
//
// Each command has a folder, whose command.ts declares its flags and gives an overview: status/,
// upgrade/, ovn/, plan/, replay/, run/, manifests/ and version/. They share:
//
//   cluster.ts, resource.ts   connecting as kubectl would; getting and following our resources
//   flags.ts, exit-codes.ts   the common flags and the exit codes
//   suggest.ts                command lines that the user can paste
//   input/                    reading the user's files
//   terminal/, diff/          printing safely, laying text out, and showing differences
import { CommanderError } from 'commander';
import { messageOf } from '#shared/kube/errors.ts';
import { valueAt } from '#shared/kube/object.ts';
import { ERROR_EXIT } from './exit-codes.ts';
import { respelled } from './kubectl-flags.ts';
import { program } from './program.ts';
import { clean, paintFor } from './terminal/text.ts';

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has printed its own message, or the help.
    process.exitCode = error.exitCode === 0 ? 0 : ERROR_EXIT;
    return;
  }
  const label = paintFor(process.stderr)('red', 'error:');
  const lines = messageOf(error).split('\n').map(clean);
  process.stderr.write(`${label} ${lines.join('\n  ')}\n`);
  process.exitCode = ERROR_EXIT;
}

function abort(error: unknown): never {
  fail(error);
  process.exit();
}

// A reader that has seen enough, such as `head`, is no error, and must not cut a repair short or
// change an exit code.
process.stdout.on('error', (error) => {
  if (valueAt(error, 'code') !== 'EPIPE') {
    abort(error);
  }
});
process.stderr.on('error', () => {});
// Node's own answer would be a stack trace and exit code 1, which means drift.
process.on('uncaughtException', abort);

async function main(): Promise<void> {
  const root = program();
  await root.parseAsync(respelled(root, process.argv.slice(2)), { from: 'user' });
}

main().catch(fail);
