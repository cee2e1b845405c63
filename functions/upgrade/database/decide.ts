import { type Verdict, verdict } from '#shared/api/conditions.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { statusToRestore } from '#shared/api/restore-record.ts';
import { heldMove, retentionOf } from '#shared/api/safeguards.ts';
import { SKIP_CLEANUP } from '#shared/mariadb/cleanup.ts';
import { annotationWith, isKnown, type MariadbKind } from '#shared/mariadb/names.ts';
import { isTlsEverywhere } from '#shared/mariadb/tls.ts';
import type { Body, Plan, Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';
import type { Owned } from '../definition.ts';
import { connectionLimit } from './connection-limit.ts';
import { objectName, type ObservedDatabase, provisionedKinds } from './observe.ts';
import { firstOther, sharingWait } from './sharing.ts';

/** Applies the Database, then the User, then the Grant, each once the one before it is Ready. */
export function decideDatabase(observed: ObservedDatabase): Plan<Owned> {
  const { neutron } = observed;
  const onError = verdict('DatabaseReady', 'ApplyError', 'Cannot provision the database');
  const step = { name: 'MariaDB', onError };
  if (!mayProvision(observed)) {
    return { steps: [{ ...step, writes: passwordWrites(observed) }] };
  }
  const unknown = provisionedKinds(neutron.spec)
    .map((kind) => ({ kind, name: objectName(observed, kind) }))
    .filter((object) => !isKnown(neutron, object));
  return unknown.length > 0
    ? { steps: [], annotations: annotationWith(neutron, unknown) }
    : { steps: [{ ...step, writes: provisioningWrites(observed) }] };
}

/** What a migration still has to wait for before the database is there. */
export function provisioningWait(observed: ObservedDatabase): Verdict | undefined {
  const { neutron, mariadb, sharing, degraded } = observed;
  const held = sharingWait(neutron, sharing);
  if (held || observed.unread || !neutron.spec.database.clusterRef) {
    return held;
  }
  const unready = provisionedKinds(neutron.spec).find((kind) => !mariadb[kind]);
  // A server that lacks one of its replicas still serves. Only what is due waits for it.
  if (!mariadb.MariaDB && (unready || !degraded)) {
    return verdict('DatabaseReady', 'ClusterNotReady', clusterNotReady(neutron));
  }
  return (
    unready &&
    verdict(
      'DatabaseReady',
      'WaitingForDatabase',
      `MariaDB ${unready} "${objectName(observed, unready)}" is not Ready`,
    )
  );
}

/** The message of `ClusterNotReady`. */
export function clusterNotReady({ spec }: Neutron): string {
  return `MariaDB "${spec.database.clusterRef?.name}" is absent or not Ready`;
}

function mayProvision({ neutron, mariadb, degraded, sharing }: ObservedDatabase): boolean {
  // Until its status is back, a restored Neutron cannot tell whether its spec asks for a move.
  const isHeld = statusToRestore(neutron) ?? heldMove(neutron) ?? firstOther(sharing);
  return !isHeld && Boolean(mariadb.MariaDB || degraded);
}

function provisioningWrites(observed: ObservedDatabase): Write[] {
  const bodies = bodiesOf(observed);
  const writes: Write[] = [];
  for (const kind of provisionedKinds(observed.neutron.spec)) {
    const carry = kind === 'Database' ? carriedPolicy(observed) : undefined;
    writes.push({ op: 'apply', kind, name: objectName(observed, kind), body: bodies[kind], carry });
    if (!observed.mariadb[kind]) {
      break;
    }
  }
  return writes;
}

/** The pods get a new password whatever holds provisioning up, so the User has to get it too. */
function passwordWrites(observed: ObservedDatabase): Write[] {
  const metadata = passwordMark(observed.neutron);
  return metadata && observed.user
    ? [{ op: 'patch', kind: 'User', name: objectName(observed, 'User'), patch: { metadata } }]
    : [];
}

/**
 * The MariaDB operator does not watch a Secret that lacks its label, but sets the password anew at
 * any edit of the User. This digest changes in the very write that rolls the pods.
 */
function passwordMark({ status }: Neutron): Body['metadata'] {
  const digest = status.digests?.migration;
  return digest ? { annotations: { [annotationKeys.credentialsDigest]: digest } } : undefined;
}

/** retention.ts keeps the policy. An apply must not drop it, nor create a Database without it. */
function carriedPolicy({ neutron, skipsCleanup, sharing }: ObservedDatabase): object | undefined {
  const isKept =
    skipsCleanup === true || retentionOf(neutron) !== undefined || sharing !== undefined;
  return isKept ? SKIP_CLEANUP : undefined;
}

function bodiesOf(observed: ObservedDatabase): Record<MariadbKind, Body> {
  const { neutron, names } = observed;
  const { database, secretRef, clusterRef } = neutron.spec.database;
  // The default of `waitForIt` is true, and the reference is immutable.
  const mariaDbRef = { name: clusterRef?.name, waitForIt: false };
  const grant = { privileges: ['ALL PRIVILEGES'], database, table: '*', username: neutron.name };
  return {
    Database: {
      spec: { mariaDbRef, name: database, characterSet: 'utf8', collate: 'utf8_general_ci' },
    },
    User: {
      metadata: passwordMark(neutron),
      spec: {
        mariaDbRef,
        // The SQL user has the Neutron's name, whatever the object is called.
        name: names?.User && neutron.name,
        passwordSecretKeyRef: { name: secretRef.name, key: 'password' },
        maxUserConnections: connectionLimit(neutron),
        require: requiresTls(observed) ? { ssl: true } : undefined,
      },
    },
    Grant: { spec: { mariaDbRef, ...grant } },
  };
}

/**
 * PyMySQL 1.1 falls back to plain text in every mode, so the server has to insist on TLS. It may
 * begin to only once no pod is left that connects without.
 */
function requiresTls({ neutron: { spec, status }, user }: ObservedDatabase): boolean {
  const mode = spec.database.tls?.mode ?? 'disabled';
  if (mode === 'disabled' || mode === 'prefer') {
    return false;
  }
  // No pod can have logged in as a user that is yet to be made.
  return !user || user.requiresTls || isTlsEverywhere(status);
}
