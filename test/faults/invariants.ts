import { aggregated, type ConditionType, findCondition } from '#shared/api/conditions.ts';
import { readJobTotals } from '#shared/api/job-totals.ts';
import { AUDIT_COMPONENT, componentsOf, SYNC_COMPONENT } from '#shared/api/names.ts';
import type { NeutronStatus } from '#shared/api/status.ts';
import { runLabels } from '#shared/ovn/runs.ts';
import { auditRules } from './audit-rules.ts';
import { dataRules } from './data-rules.ts';
import type { Change } from './history.ts';
import { Ledger, type Rule } from './ledger.ts';
import { policyRules } from './policy-rules.ts';
import type { Exchange } from './proxy.ts';
import { isMigration, type Seen, serves, textAt } from './seen.ts';

const REPAIR_STEPS = ['compare', 'backup', 'repair', 'verify'];
/** The Jobs that try an image and a config on a schema that is ready for them. */
const PROOFS = ['db-sync', 'db-migrate', 'db-contract'];
const TOTALS = (['db_sync', 'ovn_db_sync'] as const).flatMap((series) =>
  (['succeeded', 'failed'] as const).map((result) => ({ series, result })),
);
/** Every password of the scenarios ends so. */
const SECRET = /(database|broker|keystone)-password|simulated tls\.key/;

const phaseEvents: Record<string, string> = {
  'none Expanding': 'UpgradeInitiated',
  'Expanding Migrating': 'ExpandComplete',
  'Migrating RollingUpdate': 'MigrateComplete',
  'RollingUpdate Contracting': 'DeploymentRolloutComplete',
};

const isExclusive = (object: Seen): boolean =>
  isMigration(object) || REPAIR_STEPS.includes(object.role ?? '');
const starts = ({ object }: Change, { before }: Ledger): boolean =>
  object.kind === 'Job' && object.active === true && !before?.active;
const counted = ({ raw }: Seen, { series, result }: (typeof TOTALS)[number]): number =>
  readJobTotals(raw.metadata.annotations)[series]?.[result] ?? 0;

/** What a Neutron has counted itself, without the totals that a restore has given it. */
function countedAnew(neutron: Seen, total: (typeof TOTALS)[number], { born }: Ledger): number {
  const first = born.get(neutron.uid);
  return counted(neutron, total) - (first ? counted(first, total) : 0);
}

/** A Job that a restore or a deletion has cut off from its repair, and that changes no database. */
function isHarmlessLeftover(object: Seen, { live, neutron }: Ledger): boolean {
  const repair = live.get(object.raw.metadata.labels?.[runLabels.repairUid] ?? '');
  const isCutOff = !repair || textAt(repair, 'status', 'neutronUid') !== neutron?.uid;
  return isCutOff && !isMigration(object) && object.role !== 'repair';
}

/** Names the part of a status that only ever grows, and is lower than it was. */
function fallenField(was: NeutronStatus, is: NeutronStatus): string | undefined {
  const { observedGeneration = 0, installedRelease = '', eventTotals = {} } = is;
  const total = Object.entries(was.eventTotals ?? {}).find(
    ([reason, count]) => (eventTotals[reason] ?? 0) < count,
  );
  if (total) {
    return `the total of ${total[0]}`;
  }
  if (observedGeneration < (was.observedGeneration ?? 0)) {
    return 'observedGeneration';
  }
  return installedRelease < (was.installedRelease ?? '') ? 'installedRelease' : undefined;
}

/** Whether a Neutron's condition is true of its current generation. */
function holds({ status = {}, raw }: Seen, type: ConditionType): boolean {
  const condition = findCondition(status, type);
  return condition?.status === 'True' && condition.observedGeneration === raw.metadata.generation;
}

/** Whether a Neutron says Ready, of whichever generation. */
const saysReady = (neutron?: Seen): boolean =>
  findCondition(neutron?.status ?? {}, 'Ready')?.status === 'True';

const phaseOf = (neutron?: Seen): string => neutron?.status?.upgradePhase ?? 'none';

/** A pattern for the reason of the event that a change of phase has to store. */
function eventDue(from: string, to: string): string | undefined {
  const upgradeEnds = from !== 'none' && to === 'none';
  return upgradeEnds ? 'Upgrade(Complete|Aborted|RolledBack)' : phaseEvents[`${from} ${to}`];
}

/** The audits' CronJob runs an image of ours, and only reads. */
const isSyncSchedule = ({ kind, name, owner }: Seen): boolean =>
  kind === 'CronJob' && owner !== undefined && !name.endsWith(AUDIT_COMPONENT);

/** Whether a change gives one of our pod templates another image or config. */
function changesTemplate({ type, object }: Change, { before }: Ledger): boolean {
  const ourCronJob = isSyncSchedule(object);
  const changed = object.image !== before?.image || object.configMap !== before?.configMap;
  return (object.kind === 'Deployment' || ourCronJob) && changed && type !== 'DELETED';
}

const rules: Record<string, Rule> = {
  'nothing stored is undone'({ object }, { before }) {
    if (!before?.status) {
      return undefined;
    }
    if (!object.status) {
      return 'a part of the status is missing';
    }
    const fallen = fallenField(before.status, object.status);
    if (fallen) {
      return `${fallen} fell`;
    }
    return (
      TOTALS.some((total) => counted(object, total) < counted(before, total)) &&
      'a count of Jobs fell'
    );
  },
  'Ready is never ahead of the facts'({ object }, ledger) {
    const { status } = object;
    if (!status || !holds(object, 'Ready')) {
      return undefined;
    }
    const behind = aggregated.Neutron?.find((type) => !holds(object, type));
    if (behind) {
      return `${behind} does not hold`;
    }
    if (status.upgradePhase) {
      return `the phase is ${status.upgradePhase}`;
    }
    if (status.installedRelease !== textAt(object, 'spec', 'openStackRelease')) {
      return 'another release is installed';
    }
    const running = ledger.all('Deployment').filter(({ image }) => image === status.installedImage);
    const turnedReady = !saysReady(ledger.before);
    return (
      turnedReady &&
      running.length < componentsOf(status.serving).length &&
      'a Deployment lacks the installed image'
    );
  },
  'each transition raises its event once'({ object }, { before, justStored, owedEvents }) {
    if (object.kind === 'Event') {
      const surplus = owedEvents.entries().find(([, owed]) => owed < 0);
      return surplus && `there are more Events ${surplus[0]} than stored transitions`;
    }
    const [from, to] = [phaseOf(before), phaseOf(object)];
    const due = eventDue(from, to);
    const stored = justStored.some(({ reason }) =>
      new RegExp(`^(${due}|StatusRestored)$`).test(reason),
    );
    return due !== undefined && !stored && `${from} became ${to} without ${due}`;
  },
  'no Job is counted twice'({ object }, ledger) {
    if (object.kind !== 'Neutron') {
      return undefined;
    }
    const over = TOTALS.find(
      (each) =>
        countedAnew(object, each, ledger) > ledger.runs(object.uid, each.series, each.result),
    );
    return over && `more ${over.series} Jobs count as ${over.result} than have`;
  },
  'only admitted images run'({ object }, { admitted }) {
    const runs = (serves(object) || isMigration(object)) && object.image !== undefined;
    return runs && !admitted.has(object.image ?? '') && `it has ${object.image}`;
  },
  'pods get only what is migrated'(change, ledger) {
    if (!changesTemplate(change, ledger)) {
      return undefined;
    }
    const { object } = change;
    const { ended, neutron } = ledger;
    // After an abort, the old image's migration cannot run, and a new config goes out without it.
    const aborted = neutron?.status?.eventTotals?.UpgradeAborted !== undefined;
    const proven = ended.values().some(({ job }) => {
      const same = job.image === object.image && (aborted || job.configMap === object.configMap);
      const isOwn = ledger.originOf(job.owner) === ledger.originOf(object.owner);
      return same && isOwn && job.result === 'succeeded' && PROOFS.includes(job.role ?? '');
    });
    return !proven && `no Job has succeeded with ${object.image} and ${object.configMap}`;
  },
  'contract waits for old pods'(_, ledger) {
    const contract = ledger.active('Job').find(({ role }) => role === 'db-contract');
    const old =
      contract && ledger.active('Pod').find((pod) => serves(pod) && pod.image !== contract.image);
    return old && `pod ${old.name} of ${old.image} can still run`;
  },
  'one migration or repair at a time'({ object }, ledger) {
    if (object.status?.hold && object.status.upgradePhase) {
      return 'a repair has the hold during an upgrade';
    }
    const counts = (each: Seen): boolean => isExclusive(each) && !isHarmlessLeftover(each, ledger);
    const jobs = ledger.active('Job').filter((job) => counts(job) && !job.terminating);
    const pods = ledger.active('Pod').filter(counts);
    const uids = [
      ...jobs.map(({ uid }) => uid),
      ...pods.map(({ raw }) => raw.metadata.ownerReferences?.[0]?.uid),
    ];
    return (
      new Set(uids).size > 1 &&
      `${[...jobs, ...pods].map(({ name }) => name).join(', ')} run together`
    );
  },
  'a Job starts only once its uid is stored'(change, ledger) {
    const { owner = '', uid } = change.object;
    if (!starts(change, ledger) || !owner) {
      return undefined;
    }
    return (
      !JSON.stringify(ledger.live.get(owner)?.raw.status ?? {}).includes(uid) &&
      'its owner does not name it'
    );
  },
  'expand and repair wait for what writes beside them'(change, ledger) {
    const { role, uid } = change.object;
    if (!starts(change, ledger) || (role !== 'db-expand' && role !== 'repair')) {
      return undefined;
    }
    const stopped =
      role === 'repair' && ledger.neutron?.status?.hold?.stopApi
        ? ['api', 'ovn-maintenance-worker', 'rpc-server']
        : [];
    const others = [...ledger.active('CronJob'), ...ledger.active('Job'), ...ledger.active('Pod')];
    const writer = others.find(
      (each) =>
        each.uid !== uid &&
        (each.kind === 'CronJob'
          ? isSyncSchedule(each)
          : [SYNC_COMPONENT, 'check', ...stopped].includes(each.role ?? '')),
    );
    return writer && `${writer.kind} ${writer.name} is active`;
  },
  'a live resource keeps its database'(
    { type, object: { kind, owner = '', terminating } },
    { live },
  ) {
    const goes =
      ['Database', 'User', 'Grant'].includes(kind) && (terminating || type === 'DELETED');
    return goes && live.get(owner)?.terminating === false && 'it is deleted';
  },
  'secret values stay in Secrets'({ object: { kind, raw } }) {
    const shown =
      kind === 'Event' || kind === 'ConfigMap' || kind === 'Neutron' || kind === 'OVNRepair';
    return shown && SECRET.test(JSON.stringify(raw)) && 'it holds one';
  },
};

/** The rules that the user's own writes break, and that say nothing about the product meanwhile. */
function excusedRules({ restoring, namespaceIsDeleted }: Ledger): string[] {
  if (restoring) {
    return [
      'nothing stored is undone',
      'Ready is never ahead of the facts',
      'each transition raises its event once',
      'a finished repair stays finished',
    ];
  }
  // The namespace controller takes objects away between a call's reads and its write.
  if (namespaceIsDeleted) {
    return [
      'Ready is never ahead of the facts',
      'a live resource keeps its database',
      'no needless repair stops the API',
    ];
  }
  return [];
}

/** Replays a history, and returns the first breach of each invariant. */
export function breaches(changes: Change[], ledger = new Ledger()): string[] {
  const found = new Map<string, string>();
  for (const change of changes) {
    ledger.enter(change);
    const { kind, name } = change.object;
    const excused = excusedRules(ledger);
    for (const [invariant, rule] of Object.entries({
      ...rules,
      ...dataRules,
      ...policyRules,
      ...auditRules,
    })) {
      const problem = !found.has(invariant) && !excused.includes(invariant) && rule(change, ledger);
      if (problem) {
        found.set(invariant, `${invariant}: at ${change.version}, ${kind} ${name}: ${problem}`);
      }
    }
  }
  return [...found.values()];
}

/**
 * What a history has yet to bring before it is at rest: events, counts, and the removal of
 * children.
 */
export function debts(changes: Change[]): string[] {
  const ledger = new Ledger();
  for (const change of changes) {
    ledger.enter(change);
  }
  const { neutron, owedEvents, live } = ledger;
  // A terminating namespace takes no Event.
  const events = ledger.namespaceIsDeleted ? [] : [...owedEvents].filter(([, owed]) => owed > 0);
  const totals = TOTALS.filter(
    (each) =>
      neutron &&
      countedAnew(neutron, each, ledger) !== ledger.runs(neutron.uid, each.series, each.result),
  );
  // An orphan deletion leaves ended Jobs. They are replaced when their step is next due.
  const isKeptLog = ({ result, raw }: Seen): boolean =>
    result !== undefined && raw.metadata.ownerReferences === undefined;
  const left = [...live.values()].filter(
    (each) => each.owner !== undefined && !live.has(each.owner) && !isKeptLog(each),
  );
  return [
    ...events.map(([event]) => `the Event ${event} is missing`),
    ...totals.map(({ series, result }) => `a ${series} Job that ${result} is not counted`),
    ...left.map(({ kind, name }) => `${kind} ${name} has outlived its owner`),
  ];
}

/** The writes that lack their guard, and the log lines and replies that hold a secret value. */
export function slips(writes: Exchange[], output: string[]): string[] {
  const guarded = ({ method, body }: Exchange): boolean =>
    method === 'POST' || (method === 'DELETE' ? /"uid":"/ : /"resourceVersion":"/).test(body);
  return [
    ...writes
      .filter((write) => !guarded(write))
      .map(({ method, path }) => `${method} ${path} has no guard`),
    ...output.filter((line) => SECRET.test(line)).map((line) => `a secret value is in ${line}`),
  ];
}
