// Stands in for `node:domain`, with which the Functions Framework answers a stray exception of a
// call with a 500, so that the other calls go on. Node's module hooks into every promise and every
// event for that, which costs a busy function a fifth of its CPU time.
import type { AsyncLocalStorage } from 'node:async_hooks';

type Handler = (error: Error) => void;

/** As much of a domain as the framework uses. */
interface Domain {
  on(event: 'error', handler: Handler): void;
  run<Result>(work: () => Result): Result;
}

let handlers: AsyncLocalStorage<Handler | undefined> | undefined;

/** Gives each uncaught exception to the domain whose work has led to it. */
function catchStrays(): AsyncLocalStorage<Handler | undefined> {
  const { AsyncLocalStorage: Storage } = process.getBuiltinModule('async_hooks');
  const storage = new Storage<Handler | undefined>();
  process.on('uncaughtException', (error) => {
    const handler = storage.getStore();
    if (!handler) {
      throw error;
    }
    handler(error);
  });
  return storage;
}

/** Makes the domain of one call. */
export function create(): Domain {
  const storage = (handlers ??= catchStrays());
  let handler: Handler | undefined;
  return {
    on: (_, given) => void (handler = given),
    run: (work) => storage.run(handler, work),
  };
}
