// `status` without a name: one line for each Neutron and agent.
import type { AppKind } from '#shared/api/names.ts';
import { messageOf } from '#shared/kube/errors.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { ERROR_EXIT } from '../exit-codes.ts';
import { age, type Screen, screenOf, table } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { clean } from '../terminal/text.ts';
import { operatorViewer, type OperatorView } from './operator.ts';
import { lastRepairOf, listRepairs } from './last-repair.ts';
import { stateOf } from './render.ts';
import type { StatusFlags } from './status.ts';
import { subjectOf } from './subject.ts';
import { summarise, type Summary } from './summary.ts';

/** Shows the resources of one namespace, or of all. */
export function overview(flags: StatusFlags): Promise<void> {
  return withCluster(flags, async (cluster) => {
    const namespace = flags.allNamespaces ? undefined : cluster.namespace;
    const kinds: AppKind[] = flags.agent
      ? ['NeutronMetadataAgent']
      : ['Neutron', 'NeutronMetadataAgent'];
    const items = (
      await Promise.all(kinds.map((kind) => summariesOf(cluster, kind, namespace)))
    ).flat();
    if (flags.output) {
      print([await serialise({ items }, flags.output)]);
    } else if (items.length > 0) {
      print(renderOverview(items, screenOf(process.stdout)));
    } else {
      const where = namespace ? `namespace "${namespace}"; -A looks in all` : 'any namespace';
      print([`There is no ${kinds.join(' or ')} in ${where}.`], process.stderr);
    }
  });
}

async function summariesOf(
  cluster: Cluster,
  kind: AppKind,
  namespace?: string,
): Promise<Summary[]> {
  const { items } = await cluster.kube.list({ kind, namespace });
  const repairs = kind === 'Neutron' ? await listRepairs(cluster, namespace) : [];
  const viewOperator = operatorViewer(cluster.kube);
  const views = new Map<string | undefined, OperatorView | undefined>();
  for (const each of new Set(items.map(({ metadata }) => metadata.namespace ?? ''))) {
    views.set(each, await viewOperator(each));
  }
  const summaryOf = (object: KubeObject): Summary => {
    const flags = { ...cluster.flags, namespace: object.metadata.namespace };
    const lastRepair = kind === 'Neutron' ? lastRepairOf(object, repairs) : undefined;
    const operator = views.get(object.metadata.namespace);
    return summarise({ ...subjectOf(kind, object, flags), lastRepair, operator });
  };
  return items.flatMap((object) => {
    try {
      return [summaryOf(object)];
    } catch (error) {
      // One resource that cannot be read must not hide the others.
      print(
        [clean(`error: in namespace ${object.metadata.namespace}: ${messageOf(error)}`)],
        process.stderr,
      );
      process.exitCode = ERROR_EXIT;
      return [];
    }
  });
}

/** A table, with the reason that blocks each resource in its last column. */
export function renderOverview(summaries: Summary[], screen: Screen): string[] {
  const titles = ['NAMESPACE', 'NAME', 'STATE', 'RELEASE', 'PHASE', 'DRIFT', 'SINCE', 'REASON'];
  const rows = summaries.map((summary) => rowOf(summary, screen));
  const header = titles.map((title) => screen.paint('dim', title));
  return table([header, ...rows]).map((line) => line.slice(2));
}

/** An audit sees more than the sync utility, so its verdict comes first. */
function verdictOf({ audit, drift }: Summary): string | undefined {
  return (audit ?? drift)?.verdict;
}

function rowOf(summary: Summary, screen: Screen): string[] {
  const { kind, namespace, name, release, upgrade, conditions, next } = summary;
  const text = (value: string | undefined): string => clean(value ?? '-');
  const down = summary.functions?.find(({ stillServes }) => !stillServes);
  const ready = conditions.find(({ type }) => type === 'Ready');
  return [
    text(namespace),
    text(`${kind === 'Neutron' ? 'neutron' : 'agent'}/${name}`),
    stateOf(summary, screen),
    text(kind === 'Neutron' ? release.installed : release.requested),
    text(upgrade?.phase),
    text(verdictOf(summary)),
    ready ? age(ready.lastTransitionTime, screen.now) : '-',
    // What calls for action without blocking, such as drift, is shown if nothing blocks.
    text(down ? `FunctionUnavailable (${down.name})` : (summary.blockingReason ?? next[0]?.reason)),
  ];
}
