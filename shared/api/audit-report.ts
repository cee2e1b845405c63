/**
 * The audit report: where OVN's Northbound database differs from what Neutron's own database asks
 * for. Users store and approve reports, so every later release has to read this schema.
 */
import * as z from 'zod';
import { verdicts } from './drift-report.ts';

/** What a finding does to the cloud, worst first. `tidiness` alone leaves a cloud in sync. */
export const severities = ['security', 'connectivity', 'tidiness'] as const;

/** What a finding can be about. */
export const auditedObjects = [
  'network',
  'provider-port',
  'subnet',
  'port',
  'security-group',
  'rule',
  'drop-group',
  'address-group',
  'router',
  'router-port',
  'floating-ip',
  'port-forwarding',
] as const;

/**
 * How OVN departs from Neutron. An `orphan` is a row with Neutron's tags whose object is gone. A
 * `foreign` row lacks those tags, and sits on one of Neutron's objects.
 */
export const findingStates = ['missing', 'differs', 'orphan', 'foreign'] as const;

/**
 * Who can put a finding right: our repair, Neutron's maintenance task or sync utility, or a person.
 */
export const remedies = ['repair', 'maintenance', 'utility', 'person'] as const;

/** Why an audit proves nothing. */
export const auditDoubts = [
  'SQLUnreachable',
  'OVNUnreachable',
  'UnknownSchema',
  'DifferentClouds',
  'NoResult',
] as const;

const count = z.int().nonnegative();

/** The id of a report, or the key of a finding. */
export const shortDigest = z.string().regex(/^[0-9a-f]{12}$/);

/** Text from a database. It is checked on reading, or an edited report could reach a terminal. */
export const printable = z.string().regex(/^[^\p{Cc}\p{Cf}]*$/u);

/** What tells a reader which finding is meant. */
export const findingLabel = {
  /** A digest of the object and of its fields. It changes when the drift does. */
  key: shortDigest,
  object: z.enum(auditedObjects),
  /** Neutron's id, or the name of a foreign port. One object can have several findings. */
  id: printable,
  /** The finding in words, such as "port … accepts any source address". */
  summary: printable,
};

const findingSchema = z.object({
  ...findingLabel,
  parent: printable.optional(),
  project: printable.optional(),
  state: z.enum(findingStates),
  severity: z.enum(severities),
  fields: z.array(z.object({ field: printable, expected: printable, found: printable })),
  /** The object's revision in Neutron's database, and on its row in OVN. */
  revision: z.object({ neutron: z.int().optional(), ovn: z.int().optional() }),
  remedy: z.enum(remedies),
  /** How many rows a repair would delete, not counting those that go with their parent. */
  deletions: count,
});

/** The result of one audit, as stored in a ConfigMap and printed by `-o json`. */
export const auditReportSchema = z.object({
  kind: z.literal('OVNAudit'),
  version: z.literal(1),
  /** A digest of the verdict and of all findings, listed or not. */
  id: shortDigest,
  time: z.iso.datetime({ offset: true }),
  verdict: z.enum(verdicts),
  /** Present exactly when the verdict is inconclusive. */
  doubt: z.object({ reason: z.enum(auditDoubts), message: printable }).optional(),
  /** Exact, even where a list below is cut. */
  totals: z.object({
    security: count,
    connectivity: count,
    tidiness: count,
    pending: count,
    foreign: count,
  }),
  /** Worst first. */
  findings: z.array(findingSchema),
  /** Differences of objects whose last change Neutron has yet to write to OVN. */
  pending: z.array(findingSchema),
  /** Rows of other software that are no findings. */
  foreign: z.array(z.object({ table: printable, name: printable, owner: printable.optional() })),
  /** How many of Neutron's objects were compared. */
  compared: z.partialRecord(z.enum(auditedObjects), count),
  /** What `in-sync` does not cover in this cloud. */
  notCompared: z.array(printable),
});

export type AuditReport = z.infer<typeof auditReportSchema>;
export type AuditFinding = z.infer<typeof findingSchema>;
export type AuditDoubt = NonNullable<AuditReport['doubt']>;
export type AuditedObject = AuditFinding['object'];
export type Severity = AuditFinding['severity'];
