import { conditionReasons } from '#shared/api/conditions.ts';
import { eventReasons } from '#shared/api/events.ts';
import { JOB_BUCKETS, type JobSeriesName } from '#shared/api/job-totals.ts';
import { isSkipLevel } from '#shared/api/release.ts';
import type { SubjectKind } from '#shared/protocol/identity.ts';
import { auditFamilies } from './audit-families.ts';
import type { Sample } from './family.ts';
import {
  current,
  dueSamples,
  gauge,
  labelled,
  ofNeutron,
  ofResource,
  plain,
  type ResourceFamily,
} from './samples.ts';
import type { Snapshot } from './snapshot.ts';

function jobFamilies(stem: JobSeriesName, what: string): ResourceFamily[] {
  const total = ({ jobTotals }: Snapshot): Sample[] =>
    (['succeeded', 'failed'] as const).map((result) => [
      { result },
      jobTotals[stem]?.[result] ?? 0,
    ]);
  const duration = ({ jobTotals }: Snapshot): Sample[] => {
    const series = jobTotals[stem];
    if (!series) {
      return [];
    }
    const count = series.succeeded + series.failed;
    return [
      ...JOB_BUCKETS.map((bound, index): Sample => [
        { le: String(bound) },
        series.buckets[index] ?? 0,
        '_bucket',
      ]),
      [{ le: '+Inf' }, count, '_bucket'],
      [{}, series.seconds, '_sum'],
      [{}, count, '_count'],
    ];
  };
  return [
    ofNeutron({
      name: `${stem}_total`,
      type: 'counter',
      help: `Finished ${what}.`,
      samples: total,
    }),
    ofNeutron({
      name: `${stem}_duration_seconds`,
      type: 'histogram',
      help: `How long ${what} took.`,
      samples: duration,
    }),
  ];
}

/**
 * The warnings that a kind can raise. They are exported from zero, so that the first one shows as
 * an increase.
 */
const warningsOf: Record<SubjectKind, RegExp> = {
  Neutron: /./,
  NeutronMetadataAgent: /^(ExtraConfig|RemoteChildren)/,
  OVNRepair: /^OVNRepair/,
};

function eventSamples({ resource, status }: Snapshot): Sample[] {
  return Object.entries(eventReasons).flatMap(([reason, [type]]): Sample[] => {
    const count = status.eventTotals?.[reason] ?? 0;
    const fromZero = type === 'Warning' && warningsOf[resource.kind].test(reason);
    return count > 0 || fromZero ? [[{ type, reason }, count]] : [];
  });
}

function conditionSamples({ status }: Snapshot): Sample[] {
  const byType = new Map(status.conditions?.map((condition) => [condition.type, condition]));
  return [...byType.values()]
    .filter(({ type }) => Object.hasOwn(conditionReasons, type))
    .map((labels) => [labels, 1]);
}

function driftSamples(field: 'count' | 'persistent'): ResourceFamily['samples'] {
  return ({ status }) =>
    (status.drift?.lastConclusive?.findings ?? []).map((group) => [
      { object: group.kind, missing_from: group.missingFrom },
      group[field],
    ]);
}

function persistenceSamples({ status }: Snapshot): Sample[] {
  const { time = '', findings = [] } = status.drift?.lastConclusive ?? {};
  return findings.flatMap(({ kind, missingFrom, persistentSince = '' }) => {
    const seconds = (Date.parse(time) - Date.parse(persistentSince)) / 1000;
    return labelled({ object: kind, missing_from: missingFrom }, plain(seconds));
  });
}

/** Why the API is down on purpose. No condition is asked, because `spec.suspend` freezes them. */
function stopCause({ stopRequested, status }: Snapshot): string | undefined {
  if (stopRequested) {
    return 'spec';
  }
  if (status.hold?.stopApi) {
    return 'repair';
  }
  if (!status.stopped) {
    return undefined;
  }
  return isSkipLevel(status.installedRelease, status.targetRelease) ? 'upgrade' : 'schema-check';
}

function apiCheckSamples({ status }: Snapshot): Sample[] {
  const check = status.conditions?.find(({ type }) => type === 'APICheckPassing');
  return check && check.status !== 'Unknown' ? plain(Number(check.status === 'True')) : [];
}

/** The series that come and go with a resource. */
export const resourceFamilies: ResourceFamily[] = [
  ...jobFamilies('db_sync', 'migration Jobs'),
  ...jobFamilies('ovn_db_sync', 'scheduled sync runs'),
  ofResource({
    name: 'condition',
    type: 'gauge',
    help: 'A stored condition.',
    samples: conditionSamples,
  }),
  ofResource({
    name: 'events_total',
    type: 'counter',
    help: 'Kubernetes events raised.',
    samples: eventSamples,
  }),
  ofResource({
    name: 'ovn_repair_phase',
    type: 'gauge',
    help: 'The phase of an OVNRepair.',
    samples: ({ status }) => current('phase', status.phase),
  }),
  gauge('installed_release', 'The release of the schema.', ({ status }) =>
    current('release', status.installedRelease),
  ),
  gauge('upgrade_phase', 'The phase of a running upgrade.', ({ status }) =>
    current('phase', status.upgradePhase),
  ),
  gauge(
    'upgrade_paused',
    'The step before which an upgrade waits for its promotion.',
    ({ status }) => current('before', status.upgrade?.pausedBefore),
  ),
  gauge('api_served', 'Whether the API has ever been available.', ({ status }) =>
    plain(status.endpoint ? 1 : 0),
  ),
  gauge('api_stopped', 'Why the API is stopped on purpose.', (snapshot) =>
    current('cause', stopCause(snapshot)),
  ),
  gauge('api_check_success', 'Whether a real request with a token succeeds.', apiCheckSamples),
  gauge('ovn_db_sync_mode', 'The mode of the sync schedule.', ({ syncMode }) =>
    current('mode', syncMode),
  ),
  gauge('ovn_comparison_verdict', 'The verdict of the newest comparison.', ({ status }) =>
    current('verdict', status.drift?.verdict),
  ),
  gauge(
    'ovn_comparison_timestamp_seconds',
    'When the newest conclusive comparison finished.',
    ({ status }) => plain(Date.parse(status.drift?.lastConclusive?.time ?? '') / 1000),
  ),
  gauge(
    'ovn_comparison_due_timestamp_seconds',
    'When the schedule fires after the newest comparison.',
    ({ syncSchedule, status }) => dueSamples(syncSchedule, status.drift?.time),
  ),
  gauge(
    'ovn_drift_objects',
    'Drifted objects in the newest conclusive comparison.',
    driftSamples('count'),
  ),
  gauge(
    'ovn_drift_persistent_objects',
    'Those that the one before found too.',
    driftSamples('persistent'),
  ),
  gauge(
    'ovn_drift_persistent_seconds',
    'The time between the first and the newest comparison that found them.',
    persistenceSamples,
  ),
  gauge('ovn_drift_deletions', 'How many objects a repair would delete.', ({ status }) =>
    plain(status.drift?.lastConclusive?.deletions),
  ),
  ...auditFamilies,
];
