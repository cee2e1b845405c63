import { parseOrNothing } from '#shared/kube/errors.ts';
import { isRecord, valueAt } from '#shared/kube/object.ts';
import type { Change } from './history.ts';
import { Ledger } from './ledger.ts';
import { isDeferral, type Seen, textAt } from './seen.ts';

/**
 * What a run has left and done, as sorted lines in which nothing depends on the run's namespace,
 * uids or times.
 */
export interface Outcome {
  /** Each field of the resources. */
  resources: string[];
  /** Each field of the children that stay: all but Jobs. And the pods that can still run. */
  children: string[];
  jobs: string[];
  /** One line for each create and each delete of a child. */
  churn: string[];
  events: string[];
}

/**
 * Fields that the cluster assigns, and durations. `counted` is the Jobs that happened to exist at
 * the last count; the totals beside it are compared.
 */
const INCIDENTAL = new Set([
  'clusterIP',
  'clusterIPs',
  'seconds',
  'buckets',
  'counted',
  'deployment.kubernetes.io/revision',
]);

function fields(path: string, value: unknown): string[] {
  const nested =
    typeof value === 'string' && path.endsWith('/job-totals') ? parseOrNothing(value) : value;
  if (Array.isArray(nested)) {
    const key = (item: unknown, at: number): string =>
      path.endsWith('.conditions') ? typeOf(item) : String(at);
    return nested.flatMap((item, at) => fields(`${path}.${key(item, at)}`, item));
  }
  if (!isRecord(nested)) {
    return nested === undefined ? [] : [`${path} = ${JSON.stringify(nested)}`];
  }
  return Object.entries(nested).flatMap(([key, item]) =>
    INCIDENTAL.has(key) ? [] : fields(`${path}.${key}`, item),
  );
}

const typeOf = (condition: unknown): string => String(valueAt(condition, 'type'));

function described({ kind, name, raw, terminating }: Seen, more: object = {}): string[] {
  const { labels, annotations, finalizers } = raw.metadata;
  const decoded = (value: unknown): string => Buffer.from(String(value), 'base64').toString();
  const data =
    kind === 'Secret' && isRecord(raw.data) ? Object.values(raw.data).map(decoded) : raw.data;
  return fields(`${kind} ${name} `, {
    labels,
    annotations,
    finalizers,
    terminating,
    spec: raw.spec,
    data,
    ...more,
  });
}

/**
 * Nothing guards a create, so a stale call may make a child that is removed again: a Job that is
 * never let run, the input of one, or a child of a resource that is being deleted. Those are left
 * out here, and have to be gone from the end state.
 */
function churnOf(changes: Change[], ledger: Ledger): string[] {
  const strays = new Set<string>();
  for (const change of changes) {
    ledger.enter(change);
    const { owner = '', uid } = change.object;
    if (change.type === 'ADDED' && ledger.live.get(owner)?.terminating !== false) {
      strays.add(uid);
    }
  }
  const counts = ({ kind, name, uid, owner }: Seen): boolean =>
    owner !== undefined &&
    !strays.has(uid) &&
    !name.endsWith('-input') &&
    (kind !== 'Job' || ledger.started.has(uid));
  return changes
    .filter(({ type, object }) => type !== 'MODIFIED' && counts(object))
    .map(({ type, object }) => `${type} ${object.kind} ${object.name}`);
}

/** The outcome of a history. */
export function outcomeOf(changes: Change[], namespace: string): Outcome {
  const general = (lines: string[]): string[] =>
    lines
      .map((line) =>
        line
          .replaceAll(namespace, 'NAMESPACE')
          .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
          .replace(/\b[0-9a-f]{8,}(-[0-9a-f]{4,}){0,4}\b/g, 'ID'),
      )
      .toSorted();
  const ledger = new Ledger();
  const churn = churnOf(changes, ledger);
  const children = [...ledger.live.values()].filter(
    ({ owner, kind }) => owner !== undefined && kind !== 'Job',
  );
  const resources = [...ledger.all('Neutron'), ...ledger.all('OVNRepair')];
  const events = ledger.all('Event').filter((event) => !isDeferral(event));
  return {
    resources: general(resources.flatMap((each) => described(each, { status: each.raw.status }))),
    children: general([
      ...children.flatMap((each) =>
        described(each, { ready: valueAt(each.raw, 'status', 'readyReplicas') }),
      ),
      ...ledger
        .active('Pod')
        .map(({ role, image, terminating }) => `Pod ${role} ${image} ${terminating}`),
    ]),
    jobs: general(
      ledger.all('Job').flatMap((job) => (job.role ? described(job, { result: job.result }) : [])),
    ),
    churn: general(churn),
    events: general(
      events.map((event) => `${textAt(event, 'reason')}: ${textAt(event, 'message')}`),
    ),
  };
}

/** The lines by which an outcome differs from the expected parts. */
export function differences(actual: Outcome, expected: Partial<Outcome>): string[] {
  return (['events', 'churn', 'resources', 'jobs', 'children'] as const).flatMap((part) => {
    const balance = new Map<string, number>();
    for (const line of actual[part]) {
      balance.set(line, (balance.get(line) ?? 0) + 1);
    }
    for (const line of expected[part] ?? actual[part]) {
      balance.set(line, (balance.get(line) ?? 0) - 1);
    }
    const uneven = [...balance].filter(([, more]) => more !== 0);
    return uneven.map(
      ([line, more]) => `${part}: ${Math.abs(more)} too ${more > 0 ? 'many' : 'few'}: ${line}`,
    );
  });
}
