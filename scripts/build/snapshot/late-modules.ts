// Some of Node's modules hold native state that a snapshot cannot save. A bundle that is loaded for
// a snapshot gets an empty object for each, which inherits from the real module after the restore.

const LATE = ['async_hooks', 'http', 'https', 'stream/consumers', 'tls'] as const;

/** Express derives its request and its response from these classes while it loads. */
const HTTP_CLASSES = ['IncomingMessage', 'ServerResponse'] as const;

/** Fails the build of the snapshot, where the bundle would silently keep `undefined`. */
function tooEarly(name: string): object {
  return new Proxy(
    {},
    {
      get(_, key) {
        if (key === '__esModule') {
          return undefined;
        }
        throw new Error(`${name}.${String(key)} is read while the bundle loads: read it when used`);
      },
    },
  );
}

/** The stand-ins of one snapshot. */
export class LateModules {
  /** A bundle copies a module, but keeps its prototype. So this is what stands in, one level up. */
  readonly #prototypes = new Map<string, Record<string, unknown>>(
    LATE.map((name) => [name, Object.create(tooEarly(name))]),
  );
  readonly #httpClasses = HTTP_CLASSES.map((name) => ({ name, prototype: {} }));

  /** Express also makes a function for each of the `httpMethods` while it loads. */
  constructor(httpMethods: string[]) {
    const http = this.#prototypes.get('http');
    Object.defineProperty(http, 'METHODS', { value: httpMethods });
    for (const value of this.#httpClasses) {
      Object.defineProperty(http, value.name, { value, configurable: true });
    }
  }

  /** What `require` gives for this name, if it is that of a late module. */
  standInFor(name: string): object | undefined {
    const prototype = this.#prototypes.get(name.replace(/^node:/, ''));
    return prototype && Object.create(prototype);
  }

  /** Puts the real modules behind the stand-ins. */
  load(): void {
    for (const [name, prototype] of this.#prototypes) {
      Object.setPrototypeOf(prototype, process.getBuiltinModule(name) ?? null);
    }
    const http = process.getBuiltinModule('http');
    for (const { name, prototype } of this.#httpClasses) {
      Object.setPrototypeOf(prototype, http[name].prototype);
      delete this.#prototypes.get('http')?.[name];
    }
  }
}
