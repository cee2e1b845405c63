// Holds each handler to its definition while it runs. A read that is not declared is a change that
// would wake nobody, which no test of outcomes is sure to notice.
import { isRecord } from '#shared/kube/object.ts';
import { type HandlerDefinition, wakeRulesOf } from '#shared/protocol/definition.ts';
import type { DefinedHandler, NeutronFunction } from '#shared/runtime/handler.ts';
import type { Plan, Step } from '#shared/runtime/plan.ts';
import type { Reader } from '#shared/runtime/read/reader.ts';

const CONDITIONS = 'status.conditions';

/** Where a handler's view of the resource has the fields that can change. */
const storedAt: Record<string, string | undefined> = {
  generation: 'metadata.generation',
  deletionTimestamp: 'metadata.deletionTimestamp',
  finalizers: 'metadata.finalizers',
  annotations: 'metadata.annotations',
  spec: 'spec',
  status: 'status',
};

/** The methods of a reader whose first argument is a kind. */
const readingMethods = new Set<unknown>([
  'get',
  'lookup',
  'child',
  'readAhead',
  'list',
  'listMetadata',
]);

type Note = (path: string) => void;

function pathOf(parent: string, key: string, value: unknown): string | undefined {
  if (parent === '') {
    return storedAt[key];
  }
  // A condition goes by its type. Looking for one reads the type of each, which says nothing.
  if (parent === CONDITIONS) {
    return isRecord(value) ? `${CONDITIONS}.${String(value.type)}` : undefined;
  }
  return parent.startsWith(CONDITIONS) && key === 'type' ? undefined : `${parent}.${key}`;
}

/** A stand-in for an object that notes the path of each read, at any depth. */
function spyOn<Value extends object>(target: Value, note: Note, parent = ''): Value {
  const spies = new Map<object, object>();
  let copying = new Set<string | symbol>();
  return new Proxy(target, {
    // A copy of the whole status says nothing about what is used of it, and is not followed.
    ownKeys() {
      const keys = Reflect.ownKeys(target);
      copying = new Set(parent === 'status' ? keys : []);
      return keys;
    },
    get(_, key) {
      const value: unknown = Reflect.get(target, key);
      const isData = typeof key === 'string' && typeof value !== 'function' && key !== 'toJSON';
      const path = isData ? pathOf(parent, key, value) : undefined;
      if (path === undefined || copying.delete(key)) {
        return value;
      }
      if (parent !== CONDITIONS && path !== CONDITIONS) {
        note(path);
      }
      if (!hasParts(path, value)) {
        return value;
      }
      const spy = spies.get(value) ?? spyOn(value, note, path);
      spies.set(value, spy);
      return spy;
    },
  });
}

/** A list counts as one value, apart from that of the conditions. */
function hasParts(path: string, value: unknown): value is object {
  return isRecord(value) || (path === CONDITIONS && Array.isArray(value));
}

/** A read is declared if it is within a declared path, or on the way to one. */
function isDeclared(read: string, handler: HandlerDefinition): boolean {
  const waking = wakeRulesOf(handler).flatMap(({ paths }) => paths);
  const declared = [...waking, ...(handler.notWokenBy ?? [])];
  if (waking.includes('metadata.generation')) {
    declared.push('spec');
  }
  const within = (inner: string, outer: string): boolean =>
    inner === outer || inner.startsWith(`${outer}.`);
  return declared.some((path) => within(read, path) || within(path, read));
}

/** The status fields and the conditions that a step may change. */
function fieldsSetBy({
  status = {},
  conditions = [],
  onError,
  dropConditions = [],
}: Step): string[] {
  const verdicts = onError ? [...conditions, onError] : conditions;
  return [...Object.keys(status), ...verdicts.map(({ type }) => type), ...dropConditions];
}

/** Collects what handlers do beyond their definitions. */
export class DeclarationCheck {
  readonly breaches = new Set<string>();
  /** The runtime and the recorder read too, once a handler has decided. */
  readonly #finished = new WeakSet<object>();

  /** The function, with handlers that are checked in `observe` and in `decide`. */
  around<Name extends string>(fn: NeutronFunction<Name>): NeutronFunction<Name> {
    return { ...fn, handlers: fn.handlers.map((handler) => this.#checked(fn.name, handler)) };
  }

  /** A stand-in for the resource as a handler is given it. */
  spyOnResource<Resource extends object>(
    name: string,
    handler: DefinedHandler,
    resource: Resource,
  ): Resource {
    return spyOn(resource, (path) => {
      if (!this.#finished.has(resource) && !isDeclared(path, handler.declared)) {
        this.breaches.add(
          `${name}/${handler.name} reads ${path}, which is in neither wakesOn nor notWokenBy`,
        );
      }
    });
  }

  /** Checks what a plan writes. */
  checkPlan(name: string, handler: DefinedHandler, { steps }: Plan): void {
    const { owns, borrows = [] } = handler.declared;
    const allowed = new Set<string>([
      ...(owns.status ?? []),
      ...(owns.conditions ?? []),
      ...borrows,
    ]);
    for (const field of new Set(steps.flatMap(fieldsSetBy)).difference(allowed)) {
      this.breaches.add(`${name}/${handler.name} sets ${field}, which it neither owns nor borrows`);
    }
    for (const { kind } of steps.flatMap(({ writes = [] }) => writes)) {
      this.#checkKind(name, handler, kind);
    }
  }

  #checkKind(name: string, handler: DefinedHandler, kind: unknown): void {
    if (!Object.hasOwn(handler.declared.watches ?? {}, String(kind))) {
      this.breaches.add(
        `${name}/${handler.name} uses a ${String(kind)}, which is not in its watches`,
      );
    }
  }

  /** Otherwise the read's fingerprint differs from the bridge's, and each restart wakes it. */
  #checkMetadataSuffices(name: string, handler: DefinedHandler, kind: unknown): void {
    const watched = Object.entries(handler.declared.watches ?? {});
    const aspects = watched.find(([each]) => each === kind)?.[1] ?? [];
    if (aspects.flatMap(({ paths }) => paths).some((path) => !path.startsWith('metadata'))) {
      this.breaches.add(
        `${name}/${handler.name} reads only the metadata of a ${String(kind)}, but watches more`,
      );
    }
  }

  #checked(name: string, handler: DefinedHandler): DefinedHandler {
    const resources = new WeakMap<object, object>();
    return {
      ...handler,
      observe: async (resource, reader) => {
        const spy = this.spyOnResource(name, handler, resource);
        const observed = await handler.observe(spy, this.#spyOnReader(name, handler, reader));
        resources.set(Object(observed), resource);
        return observed;
      },
      decide: (observed, now) => {
        const plan = handler.decide(observed, now);
        this.#finished.add(resources.get(Object(observed)) ?? {});
        this.checkPlan(name, handler, plan);
        return plan;
      },
    };
  }

  #spyOnReader(name: string, handler: DefinedHandler, reader: Reader): Reader {
    const get = (_: Reader, key: string | symbol): unknown => {
      const member: unknown = Reflect.get(reader, key);
      if (typeof member !== 'function') {
        return member;
      }
      return (...args: unknown[]): unknown => {
        if (readingMethods.has(key)) {
          this.#checkKind(name, handler, args[0]);
        }
        if (key === 'listMetadata') {
          this.#checkMetadataSuffices(name, handler, args[0]);
        }
        return Reflect.apply(member, reader, args);
      };
    };
    return new Proxy(reader, { get });
  }
}
