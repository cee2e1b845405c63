// The entry point of `ovn-job.cjs`. It exits with 0 whenever it has an answer, even a bad one.
import { messageOf } from '../../kube/errors.ts';
import { maskPasswords } from '../../text/mask.ts';
import { runProgram } from './program.ts';
import { resultLine } from './protocol.ts';

// The first process of a container ignores a signal for which it has no handler. Stopping is safe
// at any moment, because each change is one transaction.
process.once('SIGTERM', () => process.exit(143));

runProgram(process.argv.slice(2), process.env).then(
  (result) => process.stdout.write(resultLine(result), () => process.exit(0)),
  (error: unknown) => {
    const cause = maskPasswords(messageOf(error)).replaceAll('\n', ' ');
    process.stderr.write(`Error: ${cause}\n`, () => process.exit(1));
  },
);
