// Runs first in a function's bundle.
import * as z from 'zod';

// zod would compile each schema at its first use, which a process that answers a few events never
// earns back.
z.config({ jitless: true });

/**
 * V8 would let the young generation of a busy function grow by some 30 MB. This waits for the first
 * event, because after a change of flags Node has to compile each of its own modules that it loads.
 */
export function keepHeapSmall(): void {
  setTimeout(
    () => process.getBuiltinModule('v8').setFlagsFromString('--semi-space-growth-factor=1'),
    1000,
  ).unref();
}
