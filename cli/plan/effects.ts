import * as z from 'zod';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { deploymentFacts, jobFacts } from '#shared/pods/facts.ts';
import { type Difference, differences } from '../diff/differences.ts';
import type { Slot } from './overlay.ts';
import type { Written } from './rehearsal.ts';

/** A Job that would start. */
export interface JobRun {
  name: string;
  image: string;
}

/** A Deployment whose pods would be replaced. */
export interface Restart {
  deployment: string;
  pods: number;
  /** The last Job that has to succeed first. */
  afterJob?: string;
  reasons: string[];
}

/** A child that would differ in the end. */
export interface ChildChange {
  action: 'create' | 'update' | 'delete';
  kind: string;
  name: string;
  /** For an update. Of a Secret, only the keys. */
  fields?: string[];
}

const credentials: Record<string, string | undefined> = {
  'db-connection': 'the database URL',
  authtoken: "the service user's password",
  'transport-url': 'the broker URL',
  'ovn-client': 'the OVN client certificate',
  'nova-notifier': "the Nova notifier's password",
  tls: 'a database or broker certificate',
};

/** The Jobs that start and the rollouts that they lead to, each in order. */
export function timeline(writes: Written[]): { jobs: JobRun[]; restarts: Restart[] } {
  const jobs: JobRun[] = [];
  const restarts: Restart[] = [];
  for (const { slot, before, after } of writes) {
    if (!after) continue;
    const { name } = slot.at;
    if (slot.kind === 'Job' && !jobFacts(after).suspended && (!before || jobFacts(before).suspended)) {
      jobs.push({ name, image: jobFacts(after).image });
    }
    const reasons = slot.kind === 'Deployment' && slot.live ? restartReasons(before, after) : [];
    if (reasons.length === 0) continue;
    restarts.push({ deployment: name, pods: deploymentFacts(after).replicas, afterJob: jobs.at(-1)?.name, reasons });
  }
  return { jobs, restarts };
}

function restartReasons(before: KubeObject | undefined, after: KubeObject): string[] {
  if (!before) return ['the Deployment is deleted and made again, because its selector differs'];
  const [from, to] = [before, after].map((each) => valueAt(each, 'spec', 'template'));
  return differences(from, to).map((change) => {
    const credential = credentials[/c5c3\.io\/(.+)-hash\]$/.exec(change.path)?.[1] ?? ''];
    if (credential) return `${credential} changes`;
    const path = change.path
      .replace(/^spec\.volumes\[config\]\.configMap\.name$/, 'config')
      .replace(/^spec\.(containers\[[^\]]*\]\.)?/, '');
    return describe({ ...change, path });
  });
}

/** The children that end up other than they are now, apart from the Jobs that run and the pod templates. */
export function childChanges(writes: Written[]): ChildChange[] {
  const slots = new Set(writes.map(({ slot }) => slot).filter(({ kind }) => kind !== 'Neutron' && kind !== 'Event'));
  return [...slots].flatMap((slot): ChildChange[] => {
    const { kind, live, current } = slot;
    const child = { kind, name: slot.at.name };
    if (!current) return live ? [{ action: 'delete', ...child }] : [];
    if (kind === 'Job') return [];
    if (!live) return [{ action: 'create', ...child }];
    const fields = changedFields(slot);
    return fields.length > 0 ? [{ action: 'update', ...child, fields }] : [];
  });
}

function changedFields({ kind, live, current }: Slot): string[] {
  const [from, to] = [live, current].map((each) => ({
    spec: each?.spec,
    data: each?.data,
    labels: each?.metadata.labels ?? {},
  }));
  return differences(from, to)
    .filter(({ path }) => kind !== 'Deployment' || !path.startsWith('spec.template'))
    .map((change) => (kind === 'Secret' || kind === 'ConfigMap' ? change.path : describe(change)));
}

function describe({ path, before, after }: Difference): string {
  const [from, to] = [before, after].map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  if ([from, to].every((text = '') => text.length <= 120)) return `${path}: ${from ?? '(unset)'} → ${to ?? '(unset)'}`;
  return `${path} is ${before === undefined ? 'added' : after === undefined ? 'removed' : 'changed'}`;
}

const event = z.object({ type: z.string(), reason: z.string(), message: z.string() });

/** A Kubernetes Event that would be raised. */
export type Raised = z.output<typeof event>;

/** The Events, in order. */
export function raisedEvents(writes: Written[]): Raised[] {
  return writes.filter(({ slot }) => slot.kind === 'Event').map(({ after }) => event.parse(after));
}
