import { aggregated, type Condition } from '#shared/api/conditions.ts';
import type { Hold } from '#shared/api/ovn-status.ts';
import { describeTerms } from '../deletion-terms.ts';
import { renderSuggestion } from '../suggest.ts';
import { age, counted, paragraph, type Screen, sections, table } from '../terminal/layout.ts';
import { clean, type Style } from '../terminal/text.ts';
import type { NextStep } from './advice.ts';
import type { LastRepair } from './last-repair.ts';
import { auditRow } from './render-audit.ts';
import { isOutdated, PASSING_REASON } from './next-steps.ts';
import { upgradeRows } from './render-upgrade.ts';
import type { Summary } from './summary.ts';

const stateStyles: Record<Summary['state'], Style> = {
  Ready: 'green',
  NotReady: 'red',
  Upgrading: 'yellow',
  Paused: 'yellow',
  Repairing: 'yellow',
  Stopped: 'yellow',
  Suspended: 'yellow',
  Deleting: 'yellow',
};

const marks: Record<Condition['status'], [Style, string]> = {
  True: ['green', '✓'],
  False: ['red', '✗'],
  Unknown: ['yellow', '?'],
};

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
  const known = new Set(factLines(before, screen));
  const changed = factLines(after, screen).filter((line) => !known.has(line));
  const time = screen.paint('dim', screen.now.toTimeString().slice(0, 8));
  const advised = new Set(before.next.map(({ reason }) => reason));
  // Advice on what merely takes a moment would drown the changes.
  const steps = after.next.filter(
    ({ reason }) => !advised.has(reason) && !PASSING_REASON.test(reason),
  );
  return [
    ...changed.map((line) => `${time}  ${line}`),
    ...steps.flatMap((step) => renderSuggestion(step, screen, 12)),
  ];
}

/** Everything that can change, one thing a line. */
function factLines(summary: Summary, screen: Screen): string[] {
  const conditions = ordered(summary).map((condition) => {
    const { type, reason, message } = condition;
    return `${markOf(condition, screen)} ${clean(`${type} ${reason}: ${message}`)}`;
  });
  const others = facts(summary, screen).map(([label, value]) => `${label}: ${value}`);
  return [...conditions, ...others, `State: ${stateOf(summary, screen)}`];
}

/** The state, in its colour. */
export function stateOf({ state }: Summary, { paint }: Screen): string {
  return paint(stateStyles[state], state === 'NotReady' ? 'Not ready' : state);
}

function facts(summary: Summary, screen: Screen): [label: string, value: string][] {
  const { release, nodes, check, repair, lastRepair } = summary;
  const text = (value: string | undefined): string | undefined => value && clean(value);
  const rows = {
    Release: text(releaseOf(summary)),
    ...upgradeRows(summary, screen),
    Image: text(release.image),
    Schema: schemaOf(summary, screen),
    Database: unconfirmedDatabaseOf(summary, screen),
    Deletion: summary.deletion && describeTerms(summary.deletion),
    Cluster: text(summary.targetCluster),
    Endpoint: text(summary.endpoint),
    Nodes: nodes && `${nodes.ready} of ${nodes.desired} ready`,
    ...ovnRows(summary, screen),
    Operator: operatorOf(summary, screen),
    Check: text(check?.message),
    Repair: text(repair && repairOf(repair)),
    'Last repair': lastRepair && lastRepairOf(lastRepair, screen),
    Snapshot: text(
      lastRepair?.snapshot && `taken before that repair, by Job ${lastRepair.snapshot}`,
    ),
  };
  return Object.entries(rows).flatMap(([label, value]) => (value ? [[label, value]] : []));
}

/** Whoever audits need not be told that the sync utility has never run. */
function ovnRows(summary: Summary, screen: Screen): Record<string, string | undefined> {
  const { kind, drift, audit, auditRequest } = summary;
  return {
    OVN: kind === 'Neutron' && (drift || !audit) ? driftOf(summary, screen) : undefined,
    'OVN audit': audit && auditRow(audit, screen),
    'Next audit': auditRequest && clean(auditRequest.message),
  };
}

function operatorOf({ functions }: Summary, { paint }: Screen): string | undefined {
  const byCause = Map.groupBy(functions ?? [], ({ cause }) => cause);
  const parts = [...byCause].map(
    ([cause, alike]) => `${cause} (${alike.map(({ name }) => name).join(', ')})`,
  );
  return functions && paint('red', parts.join(', '));
}

function schemaOf({ schema }: Summary, { paint }: Screen): string | undefined {
  if (!schema) {
    return undefined;
  }
  const upgrade = `the aborted upgrade to ${clean(schema.expandedFor)}`;
  return schema.contractStarted
    ? paint('red', `may be contracted by ${upgrade}`)
    : paint('yellow', `still expanded by ${upgrade}`);
}

function unconfirmedDatabaseOf(
  { unconfirmedDatabase: move }: Summary,
  { paint }: Screen,
): string | undefined {
  if (!move) {
    return undefined;
  }
  const finding = move.empty ? 'no network was found there' : 'not examined yet';
  return paint(
    move.empty ? 'red' : 'yellow',
    clean(`unconfirmed move from ${move.from} to ${move.to}: ${finding}`),
  );
}

function repairOf({ repair, stopApi }: Hold): string {
  return `OVNRepair ${repair}, with the API ${stopApi ? 'stopped' : 'running'}`;
}

function lastRepairOf(
  { name, phase, reason, finishedAt = '' }: LastRepair,
  screen: Screen,
): string {
  const outcome = screen.paint(phase === 'Failed' ? 'red' : 'yellow', `${phase}: ${reason}`);
  return `OVNRepair ${clean(name)}, ${outcome} ${screen.paint('dim', `(${age(finishedAt, screen.now)} ago)`)}`;
}

function releaseOf({
  kind,
  release: { requested, installed },
  upgrade,
}: Summary): string | undefined {
  if (kind !== 'Neutron') {
    return requested;
  }
  const words = [installed ?? 'none installed'];
  if (upgrade) {
    words.push(`→ ${upgrade.to}`);
  }
  const headedFor = upgrade?.to ?? installed;
  if (requested !== headedFor) {
    words.push(`(${requested} requested)`);
  }
  return words.join(' ');
}

function driftOf({ drift }: Summary, { paint, now }: Screen): string {
  if (!drift) {
    return paint('dim', 'never compared');
  }
  const last = drift.lastConclusive;
  const when = (time: string): string => paint('dim', `(${age(time, now)} ago)`);
  const found = last?.total
    ? paint('red', `drift in ${counted(last.total, 'object')}, ${last.deletions} of them to delete`)
    : paint('green', 'in sync');
  if (drift.verdict === 'inconclusive') {
    const earlier = last ? `; before that ${found} ${when(last.time)}` : '';
    return `${paint('yellow', 'inconclusive')} ${when(drift.time)}${earlier}`;
  }
  const remark = drift.mode === 'repair' ? ', before a repair' : '';
  return `${found}${remark} ${when(drift.time)}`;
}

/** In the order in which work flows. `Ready` is the title, and `Stalled` repeats another. */
function ordered({ kind, conditions }: Summary): Condition[] {
  const order: readonly string[] = aggregated[kind] ?? [];
  const rank = ({ type }: Condition): number =>
    order.includes(type) ? order.indexOf(type) : order.length;
  return conditions
    .filter(({ type }) => type !== 'Ready' && type !== 'Stalled')
    .toSorted((a, b) => rank(a) - rank(b));
}

function markOf({ type, status, reason }: Condition, { paint }: Screen): string {
  const isPause = type === 'Suspended' || type === 'Reconciling' || reason === 'UpgradePaused';
  return isPause ? paint('yellow', '!') : paint(...marks[status]);
}

function conditionTable(summary: Summary, screen: Screen): string[] {
  const { paint, now } = screen;
  const conditions = ordered(summary);
  if (conditions.length === 0) {
    return [];
  }
  const [header = '', ...rows] = table([
    ['  CONDITION', 'REASON', 'SINCE'].map((title) => paint('dim', title)),
    ...conditions.map((each) => [
      `${markOf(each, screen)} ${clean(each.type)}`,
      clean(each.reason),
      age(each.lastTransitionTime, now),
      isOutdated(each, summary.generation) ? paint('dim', 'of an earlier spec') : '',
    ]),
  ]);
  const explained = conditions.flatMap(({ type, status, message }, at) => {
    const explanation =
      status === 'True' && type !== 'Reconciling' ? [] : paragraph(message, screen, 6);
    return [rows[at] ?? '', ...explanation];
  });
  return [header, ...explained];
}

function renderStep(step: NextStep, screen: Screen): string[] {
  return [screen.paint('bold', `Next, for ${step.reason}:`), ...renderSuggestion(step, screen, 2)];
}
