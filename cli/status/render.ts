import { aggregated, type Condition } from '#shared/api/conditions.ts';
import type { UpgradePhase } from '#shared/api/status.ts';
import { renderSuggestion } from '../suggest.ts';
import { age, counted, paragraph, type Screen, sections, table } from '../terminal/layout.ts';
import { clean, type Style } from '../terminal/text.ts';
import type { NextStep, Summary } from './summary.ts';

const stateStyles: Record<Summary['state'], Style> = {
  Ready: 'green',
  NotReady: 'red',
  Upgrading: 'yellow',
  Repairing: 'yellow',
  Suspended: 'yellow',
  Deleting: 'yellow',
};

const marks: Record<Condition['status'], [Style, string]> = {
  True: ['green', '✓'],
  False: ['red', '✗'],
  Unknown: ['yellow', '?'],
};

const phases: [UpgradePhase, string][] = [
  ['Expanding', 'expand'],
  ['Migrating', 'migrate'],
  ['RollingUpdate', 'rollout'],
  ['Contracting', 'contract'],
];

/** The whole state: the main facts, the conditions, and what to do next. */
export function renderSummary(summary: Summary, screen: Screen): string[] {
  const { paint } = screen;
  const title = `${paint('bold', `${summary.kind} ${summary.namespace}/${summary.name}`)}: ${stateOf(summary, screen)}`;
  return sections(
    [title, ...table(facts(summary, screen))],
    conditionTable(summary, screen),
    ...summary.next.map((step) => renderStep(step, screen)),
  );
}

/** A timed line for each fact and condition that has changed, and advice that is new. */
export function renderChanges(before: Summary, after: Summary, screen: Screen): string[] {
  const linesOf = (summary: Summary): string[] => [
    ...ordered(summary).map(
      (each) => `${markOf(each, screen)} ${clean(`${each.type} ${each.reason}: ${each.message}`)}`,
    ),
    ...facts(summary, screen).map(([label, value]) => `${label}: ${value}`),
    `State: ${stateOf(summary, screen)}`,
  ];
  const known = new Set(linesOf(before));
  const time = screen.paint('dim', screen.now.toTimeString().slice(0, 8));
  // Advice on what merely takes a moment would drown the changes.
  const steps = after.next
    .filter(
      ({ reason }) =>
        !/^(?:NotObserved|WaitingFor(?:Config|Database|Deployment|Workers))$|InProgress$|RollingUpdate$/.test(reason),
    )
    .filter(({ reason }) => !before.next.some((step) => step.reason === reason));
  return [
    ...linesOf(after)
      .filter((line) => !known.has(line))
      .map((line) => `${time}  ${line}`),
    ...steps.flatMap((step) => renderSuggestion(step, screen, 12)),
  ];
}

function stateOf({ state }: Summary, { paint }: Screen): string {
  return paint(stateStyles[state], state === 'NotReady' ? 'Not ready' : state);
}

function facts(summary: Summary, screen: Screen): [label: string, value: string][] {
  const { kind, release, upgrade, nodes, check, repair } = summary;
  const text = (value: string | undefined): string | undefined => value && clean(value);
  const rows = {
    Release: text(releaseOf(summary)),
    Upgrade: upgrade && progressOf(upgrade.phase, screen),
    Image: text(release.image),
    Cluster: text(summary.targetCluster),
    Endpoint: text(summary.endpoint),
    Nodes: nodes && `${nodes.ready} of ${nodes.desired} ready`,
    OVN: kind === 'Neutron' ? driftOf(summary, screen) : undefined,
    Check: text(check?.message),
    Repair: text(repair && `OVNRepair ${repair.repair}, with the API ${repair.stopApi ? 'stopped' : 'running'}`),
  };
  return Object.entries(rows).flatMap(([label, value]) => (value ? [[label, value]] : []));
}

function releaseOf({ kind, release: { requested, installed }, upgrade }: Summary): string | undefined {
  if (kind !== 'Neutron') return requested;
  const asked = requested === (upgrade?.to ?? installed) ? '' : ` (${requested} requested)`;
  return `${installed ?? 'none installed'}${upgrade ? ` → ${upgrade.to}` : ''}${asked}`;
}

function progressOf(phase: UpgradePhase, { paint }: Screen): string {
  const current = phases.findIndex(([each]) => each === phase);
  const shown = phases.map(([, name], at) => {
    if (at === current) return paint('yellow', `● ${name}`);
    return at < current ? paint('green', `✓ ${name}`) : paint('dim', `○ ${name}`);
  });
  return shown.join('  ');
}

function driftOf({ drift }: Summary, { paint, now }: Screen): string {
  if (!drift) return paint('dim', 'never compared');
  const last = drift.lastConclusive;
  const when = (time: string): string => paint('dim', `(${age(time, now)} ago)`);
  const found = last?.total
    ? paint('red', `drift in ${counted(last.total, 'object')}, ${last.deletions} of them to delete`)
    : paint('green', 'in sync');
  if (drift.verdict !== 'inconclusive')
    return `${found}${drift.mode === 'repair' ? ', before a repair' : ''} ${when(drift.time)}`;
  return `${paint('yellow', 'inconclusive')} ${when(drift.time)}${last ? `; before that ${found} ${when(last.time)}` : ''}`;
}

/** In the order in which work flows. `Ready` is the title. */
function ordered({ kind, conditions }: Summary): Condition[] {
  const order: readonly string[] = aggregated[kind] ?? [];
  const rank = ({ type }: Condition): number => (order.includes(type) ? order.indexOf(type) : order.length);
  return conditions.filter(({ type }) => type !== 'Ready').toSorted((a, b) => rank(a) - rank(b));
}

function markOf({ type, status }: Condition, { paint }: Screen): string {
  return type === 'Suspended' ? paint('yellow', '!') : paint(...marks[status]);
}

function conditionTable(summary: Summary, screen: Screen): string[] {
  const { paint, now } = screen;
  const conditions = ordered(summary);
  if (conditions.length === 0) return [];
  const [header = '', ...rows] = table([
    ['  CONDITION', 'REASON', 'SINCE'].map((title) => paint('dim', title)),
    ...conditions.map((each) => [
      `${markOf(each, screen)} ${clean(each.type)}`,
      clean(each.reason),
      age(each.lastTransitionTime, now),
      each.observedGeneration === summary.generation ? '' : paint('dim', 'of an earlier spec'),
    ]),
  ]);
  const explained = conditions.flatMap(({ status, message }, at) => [
    rows[at] ?? '',
    ...(status === 'True' ? [] : paragraph(message, screen, 6)),
  ]);
  return [header, ...explained];
}

function renderStep(step: NextStep, screen: Screen): string[] {
  return [screen.paint('bold', `Next, for ${step.reason}:`), ...renderSuggestion(step, screen, 2)];
}
