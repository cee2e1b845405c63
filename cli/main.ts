import { CommanderError } from 'commander';
import { messageOf } from '#shared/kube/errors.ts';
import { valueAt } from '#shared/kube/object.ts';
import { ERROR_EXIT } from './exit-codes.ts';
import { program } from './program.ts';
import { clean, paintFor } from './terminal/text.ts';

function fail(error: unknown): void {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : ERROR_EXIT;
  else {
    const lines = messageOf(error).split('\n').map(clean);
    process.stderr.write(`${paintFor(process.stderr)('red', 'error:')} ${lines.join('\n  ')}\n`);
    process.exitCode = ERROR_EXIT;
  }
}

function abort(error: unknown): never {
  fail(error);
  process.exit();
}

// A reader that has seen enough, such as `head`, is no error, and must not cut a repair short or change an exit code.
process.stdout.on('error', (error) => valueAt(error, 'code') === 'EPIPE' || abort(error));
process.stderr.on('error', () => {});
// Node's own answer would be a stack trace and exit code 1, which means drift.
process.on('uncaughtException', abort);

program().parseAsync().catch(fail);
