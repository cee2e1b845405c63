import { isDeepStrictEqual } from 'node:util';
import type { AppKind } from '#shared/api/names.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { follow, getResource } from '../resource.ts';
import { screenOf } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { operatorViewer, type OperatorView } from './operator.ts';
import { lastRepairOf, listRepairs } from './last-repair.ts';
import { renderChanges, renderSummary } from './render.ts';
import { subjectOf } from './subject.ts';
import { summarise, type Summary } from './summary.ts';

/** How often `--watch` looks at the operator itself. */
const OPERATOR_INTERVAL_MS = 10_000;

/** The flags of `status`. */
export interface StatusFlags extends ClusterFlags, OutputFlags {
  watch?: boolean;
  agent?: boolean;
  allNamespaces?: boolean;
}

/** Shows a resource's state, and under `--watch` each change of it. */
export function status(name: string, flags: StatusFlags): Promise<void> {
  const kind = flags.agent ? 'NeutronMetadataAgent' : 'Neutron';
  return withCluster(flags, async (cluster) => {
    const printChange = changePrinter(cluster, kind, flags);
    // Printing is asynchronous, so each version waits for the one before it.
    let printed = Promise.resolve();
    let newest = await getResource(cluster, kind, name);
    const show = (object: KubeObject): undefined => {
      newest = object;
      printed = printed.then(() => printChange(object));
    };
    // A reader that has left, such as `head`, ends the watch.
    const unread = new AbortController();
    process.stdout.once('error', () => unread.abort());
    await printChange(newest);
    if (flags.watch) {
      // A function that stops working changes nothing in the resource.
      using _looking = setInterval(() => show(newest), OPERATOR_INTERVAL_MS);
      await follow(cluster, kind, newest, show, unread.signal);
    }
    await printed;
    if (flags.watch && !unread.signal.aborted) {
      print([`${kind} ${name} was deleted`], process.stderr);
    }
  });
}

/** Prints the first version of a resource whole, and then what each later one has changed. */
function changePrinter(
  cluster: Cluster,
  kind: AppKind,
  flags: StatusFlags,
): (object: KubeObject) => Promise<void> {
  let last: Summary | undefined;
  let repairs: KubeObject[] = [];
  let operator: OperatorView | undefined;
  let viewedAt = -Infinity;
  return async (object) => {
    if (Date.now() - viewedAt > OPERATOR_INTERVAL_MS / 2) {
      operator = await operatorViewer(cluster.kube)(cluster.namespace);
      viewedAt = Date.now();
    }
    const subject = subjectOf(kind, object, cluster.flags);
    // A repair that has changed anything has had the hold, and has ended when that goes.
    const mayHaveEnded = !last || last.repair?.uid !== subject.status.hold?.uid;
    if (kind === 'Neutron' && mayHaveEnded) {
      repairs = await listRepairs(cluster, cluster.namespace);
    }
    const before = last;
    const lastRepair = kind === 'Neutron' ? lastRepairOf(object, repairs) : undefined;
    last = summarise({ ...subject, lastRepair, operator });
    if (!isDeepStrictEqual(before, last)) {
      await printSummary(last, before, flags);
    }
  };
}

async function printSummary(
  summary: Summary,
  before: Summary | undefined,
  { output, watch }: StatusFlags,
): Promise<void> {
  if (output) {
    const separator = before && output === 'yaml' ? ['---'] : [];
    print([...separator, await serialise(summary, output)]);
    return;
  }
  const screen = screenOf(process.stdout);
  if (before) {
    print(renderChanges(before, summary, screen));
    return;
  }
  const gap = watch ? [''] : [];
  print([...renderSummary(summary, screen), ...gap]);
}
