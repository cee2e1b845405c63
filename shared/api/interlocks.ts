/**
 * Who may run beside whom, as far as a Neutron's status tells.
 *
 * Each activity announces itself in the status by a guarded write before it starts, so two that
 * exclude each other cannot both go ahead. Runs of the sync utility have no such entry: whoever
 * must not run beside one looks at the live Jobs as well.
 */
import { sameSchema, schemaName } from './database.ts';
import { databaseConfirmation } from './safeguards.ts';
import type { DatabaseTarget, NeutronStatus } from './status.ts';

/** The status fields that the interlocks read. */
export type InterlockStatus = Pick<
  NeutronStatus,
  | 'serving'
  | 'upgradePhase'
  | 'upgrade'
  | 'migration'
  | 'hold'
  | 'stopped'
  | 'unchecked'
  | 'unconfirmedDatabase'
  | 'outdatedFunctions'
>;

/** A state of a Neutron that some activities have to wait out. */
export type Blocker =
  /** No migration has succeeded yet, so there is nothing to compare or repair. */
  | { kind: 'no-schema' }
  /** No pod may use the database, since the user may be loading a dump into it. */
  | { kind: 'stopped' }
  /** The database may be an empty one, and a repair would then empty OVN to match. */
  | { kind: 'unconfirmed-database'; database: DatabaseTarget }
  /** After a restore the database may be empty, half loaded or of another release. */
  | { kind: 'unchecked-schema' }
  | { kind: 'upgrade' }
  /** An upgrade is under way, and does not rest at a pause. */
  | { kind: 'upgrade-step' }
  /** A migration Job is claimed, and may be running. */
  | { kind: 'migration-job' }
  /** An older function may have left mounts and files out of what the Neutron serves. */
  | { kind: 'outdated'; functions: string[] }
  /** An OVNRepair has the hold. */
  | { kind: 'repair'; repair: string };

/** What each activity waits for. The first that applies is the one that is reported. */
const waitsFor = {
  /** Starting an upgrade or a migration Job, or giving the pods another config. */
  migration: ['repair'],
  /** Letting the sync CronJob fire. */
  schedule: ['no-schema', 'stopped', 'upgrade', 'repair'],
  /** Letting the sync CronJob repair. It has to wait for all that `schedule` does as well. */
  'scheduled repair': ['unconfirmed-database', 'unchecked-schema'],
  /** Starting a requested comparison. */
  check: ['no-schema', 'stopped', 'upgrade', 'migration-job', 'repair', 'outdated'],
  /** Starting an audit, scheduled or not. It reads the schema of either release. */
  'drift audit': ['no-schema', 'stopped', 'upgrade-step', 'migration-job', 'repair', 'outdated'],
  /** Giving the hold to an OVNRepair. */
  repair: [
    'repair',
    'no-schema',
    'stopped',
    'upgrade',
    'migration-job',
    'unconfirmed-database',
    'unchecked-schema',
    'outdated',
  ],
} as const satisfies Record<string, Blocker['kind'][]>;

export type Activity = keyof typeof waitsFor;

/** The blockers that one activity can meet. */
export type BlockerOf<Name extends Activity> = Extract<
  Blocker,
  { kind: (typeof waitsFor)[Name][number] }
>;

const findBlocker: Record<Blocker['kind'], (status: InterlockStatus) => Blocker | undefined> = {
  'no-schema': ({ serving }) => (serving ? undefined : { kind: 'no-schema' }),
  stopped: ({ stopped }) => (stopped ? { kind: 'stopped' } : undefined),
  'unconfirmed-database': findUnconfirmedDatabase,
  'unchecked-schema': ({ unchecked }) => (unchecked ? { kind: 'unchecked-schema' } : undefined),
  upgrade: ({ upgradePhase }) => upgradePhase && { kind: 'upgrade' },
  'upgrade-step': ({ upgradePhase, upgrade }) =>
    upgradePhase && !upgrade?.pausedBefore ? { kind: 'upgrade-step' } : undefined,
  'migration-job': ({ migration }) =>
    migration && !migration.result ? { kind: 'migration-job' } : undefined,
  outdated: ({ outdatedFunctions: functions }) =>
    functions?.length ? { kind: 'outdated', functions } : undefined,
  repair: ({ hold }) => hold && { kind: 'repair', repair: hold.repair },
};

/** The database in doubt is the one that the pods use, unless they have yet to move. */
function findUnconfirmedDatabase({
  unconfirmedDatabase: move,
  serving,
}: InterlockStatus): Blocker | undefined {
  if (!move) {
    return undefined;
  }
  const hasMoved = serving !== undefined && !sameSchema(serving.database, move.from);
  return { kind: 'unconfirmed-database', database: hasMoved ? serving.database : move.to };
}

/** Why no repair runs on a database in doubt, and the way out. */
export function describeDoubt(blocker: BlockerOf<'scheduled repair'>): string {
  if (blocker.kind === 'unchecked-schema') {
    return 'No repair runs until a migration Job has checked the schema; see the condition DatabaseReady';
  }
  const { database } = blocker;
  return (
    `Database ${schemaName(database)} may be empty, and a repair would then empty OVN. ` +
    `Set spec.database back, or annotate the Neutron with ${databaseConfirmation(database)}`
  );
}

/** What keeps an activity from starting now, if anything does. */
export function blockerOf<Name extends Activity>(
  activity: Name,
  status: InterlockStatus,
): BlockerOf<Name> | undefined {
  const kinds: readonly Blocker['kind'][] = waitsFor[activity];
  const found = kinds.map((kind) => findBlocker[kind](status));
  return found.find((blocker): blocker is BlockerOf<Name> => blocker !== undefined);
}
