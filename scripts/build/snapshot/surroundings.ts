// What a bundle reads while it loads would be the same in every pod that starts from its snapshot.
import crypto from 'node:crypto';

const HARMLESS = new Set([
  // `register` only gives it a default, and does so again when the function starts.
  'process.env.NODE_ENV',
  // Express's `depd` decides by these whether it prints deprecations.
  'process.env.NO_DEPRECATION',
  'process.env.TRACE_DEPRECATION',
]);

/** Where a clock or a random number comes from. */
const SOURCES: [owner: object, key: string][] = [
  [Date, 'now'],
  [globalThis, 'Date'],
  [performance, 'now'],
  [Math, 'random'],
  [crypto, 'randomBytes'],
  [crypto, 'randomInt'],
  [crypto, 'randomUUID'],
  [globalThis.crypto, 'getRandomValues'],
  [globalThis.crypto, 'randomUUID'],
];

/** Runs `load`, and throws if it has read the environment, a clock or a random number. */
export function withoutSurroundings(load: () => void): void {
  const read = new Set<string>();
  const undo = SOURCES.map(([owner, key]) =>
    intercept(owner, key, {
      apply: (target, self, args) => (read.add(`${key}()`), Reflect.apply(target, self, args)),
      construct(target, args, newTarget) {
        // A date that is given is no reading of the clock.
        if (args.length === 0) {
          read.add(`new ${key}()`);
        }
        return Reflect.construct(target, args, newTarget);
      },
    }),
  );
  undo.push(
    intercept(process, 'env', {
      get: (env, name) => (read.add(`process.env.${String(name)}`), Reflect.get(env, name)),
    }),
  );
  load();
  for (const restore of undo) {
    restore();
  }
  const frozen = [...read.difference(HARMLESS)];
  if (frozen.length > 0) {
    throw new Error(`the bundle reads ${frozen.join(', ')} while it loads: read that when used`);
  }
}

/** Puts a proxy in place of a property, and returns what takes it away. */
function intercept(owner: object, key: string, traps: ProxyHandler<() => unknown>): () => void {
  const original = Reflect.get(owner, key);
  Reflect.set(owner, key, new Proxy(original, traps));
  return () => void Reflect.set(owner, key, original);
}
