import { type Condition, findCondition, holdsFor } from '#shared/api/conditions.ts';
import { schemaName } from '#shared/api/database.ts';
import type { DriftSummary, Hold, OvnCheck } from '#shared/api/ovn-status.ts';
import type { DeletionTerms } from '../deletion-terms.ts';
import type { NextStep } from './advice.ts';
import { type Trouble, troublesOf } from './functions.ts';
import type { LastRepair } from './last-repair.ts';
import { type AuditFacts, auditFacts } from './render-audit.ts';
import { nextSteps } from './next-steps.ts';
import type { Subject } from './subject.ts';
import { type UpgradeFacts, upgradeFacts } from './upgrade.ts';

/** What `status` shows, and prints under `-o`. */
export interface Summary extends UpgradeFacts {
  kind: string;
  namespace?: string;
  name: string;
  generation?: number;
  state:
    | 'Ready'
    | 'NotReady'
    | 'Upgrading'
    | 'Paused'
    | 'Repairing'
    | 'Stopped'
    | 'Suspended'
    | 'Deleting';
  /** The reason of the condition that does most to keep `Ready` False. */
  blockingReason?: string;
  release: { requested?: string; installed?: string; image?: string };
  /** What the aborted upgrade to a release has left in the schema. */
  schema?: { expandedFor: string; contractStarted: boolean };
  /** A move to a database that is not known to hold networks. It holds off repairs. */
  unconfirmedDatabase?: { from: string; to: string; empty: boolean };
  deletion?: DeletionTerms;
  targetCluster?: string;
  endpoint?: string;
  nodes?: { ready: number; desired: number };
  drift?: Omit<DriftSummary, 'read'>;
  /** A comparison that was asked for and has not finished. */
  check?: Pick<OvnCheck, 'phase' | 'message'>;
  audit?: AuditFacts;
  /** An audit that was asked for and has not finished. */
  auditRequest?: Pick<OvnCheck, 'phase' | 'message'>;
  repair?: Hold;
  lastRepair?: LastRepair;
  /** The functions, or the bridge, that do not work. */
  functions?: Trouble[];
  conditions: Condition[];
  next: NextStep[];
}

/** Reduces a resource to what an operator wants to know. */
export function summarise(subject: Subject): Summary {
  const { kind, name, metadata, status, spec } = subject;
  const { installedRelease: installed, ovnCheck, desiredNumberScheduled: desired } = status;
  const troubles = troublesOf(subject);
  return {
    kind,
    namespace: metadata.namespace,
    name,
    generation: metadata.generation,
    state: stateOf(subject),
    blockingReason: status.blockingReason,
    release: {
      requested: spec('openStackRelease'),
      installed,
      image: status.serving?.image ?? status.installedImage,
    },
    ...upgradeFacts(status),
    schema: leftInSchema(subject),
    unconfirmedDatabase: unconfirmedMove(subject),
    deletion: subject.deletion,
    targetCluster: spec('targetClusterRef.name'),
    endpoint: status.endpoint,
    nodes: desired === undefined ? undefined : { ready: status.numberReady ?? 0, desired },
    drift: status.drift && withoutBookkeeping(status.drift),
    check: ovnCheck && unlessFinished(ovnCheck),
    ...auditsOf(subject),
    repair: status.hold,
    lastRepair: subject.lastRepair,
    functions: troubles.length > 0 ? troubles : undefined,
    conditions: status.conditions ?? [],
    next: nextSteps(subject),
  };
}

function auditsOf({ status }: Subject): Pick<Summary, 'audit' | 'auditRequest'> {
  const { ovnAudit, ovnAuditRequest } = status;
  return {
    audit: ovnAudit && auditFacts(ovnAudit),
    auditRequest: ovnAuditRequest && unlessFinished(ovnAuditRequest),
  };
}

function leftInSchema({ status }: Subject): Summary['schema'] {
  const { expanded } = status;
  if (!expanded || !findCondition(status, 'SchemaMatchesRelease')) {
    return undefined;
  }
  return { expandedFor: expanded.release, contractStarted: expanded.contractStarted === true };
}

function unconfirmedMove({
  status: { unconfirmedDatabase: move },
}: Subject): Summary['unconfirmedDatabase'] {
  if (!move || move.found === 'networks') {
    return undefined;
  }
  return { from: schemaName(move.from), to: schemaName(move.to), empty: move.found === 'nothing' };
}

function unlessFinished({ phase, message }: OvnCheck): Summary['check'] {
  return phase === 'Finished' ? undefined : { phase, message };
}

function withoutBookkeeping({ read: _read, ...drift }: DriftSummary): Summary['drift'] {
  return drift;
}

function stateOf({ metadata, status }: Subject): Summary['state'] {
  if (metadata.deletionTimestamp) {
    return 'Deleting';
  }
  if (findCondition(status, 'Suspended')) {
    return 'Suspended';
  }
  if (findCondition(status, 'DatabaseReady')?.reason === 'Stopped') {
    return 'Stopped';
  }
  if (status.hold) {
    return 'Repairing';
  }
  if (status.upgradePhase) {
    return upgradeState(status);
  }
  return holdsFor(status, 'Ready', metadata.generation ?? 0) ? 'Ready' : 'NotReady';
}

function upgradeState({ upgrade }: Subject['status']): Summary['state'] {
  return upgrade?.pausedBefore ? 'Paused' : 'Upgrading';
}
