// The command `simulate-failure` of `make dev`. Its wrapper gives the switch's file first.
import { renameSync, writeFileSync } from 'node:fs';
import { FAILURES } from './failures.ts';

const [file = '', ...names] = process.argv.slice(2);
const chosen = Object.entries(FAILURES).find(([name]) => name === names.join(' '));

if (chosen) {
  const [name, effect] = chosen;
  // Renamed into place, so that the node never reads half of it.
  writeFileSync(`${file}.new`, name);
  renameSync(`${file}.new`, file);
  console.log(`${effect}.`);
} else {
  console.error('Usage: simulate-failure FAILURE, with one of these:');
  for (const [name, effect] of Object.entries(FAILURES)) {
    console.error(`  ${name.padEnd(9)} ${effect}`);
  }
  process.exitCode = 2;
}
