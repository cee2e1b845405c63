import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { define, type OwnedStatus } from '#shared/protocol/definition.ts';
import * as may from '#shared/protocol/permissions.ts';
import * as on from '#shared/protocol/wake.ts';

const status = ['ovnAudit', 'ovnAuditRequest', 'ovnAuditFollowUp'] as const;
const runs = { Job: [on.jobProgress], Pod: [on.podProgress, on.podCause] };

/** What asks for audits, and what shows that there is something left to clean up. */
const signsOfUse = [
  on.fields('spec.ovnAudit'),
  on.annotations(AUDIT_ANNOTATION),
  on.status(...status),
  on.conditions('OVNAuditScheduled', 'OVNAuditInSync'),
];

const definition = define({
  name: 'ovn-audit',
  purpose:
    "Compares OVN's Northbound database with Neutron's field by field, and writes to neither.",
  objects: ['the audit CronJob', 'the Jobs of requested audits', 'the audit reports'],
  usedWhen: {
    label: `\`spec.ovnAudit\` or the annotation \`${AUDIT_ANNOTATION}\``,
    paths: signsOfUse.flatMap(({ paths }) => paths),
    read: (object) => on.valuesOf(signsOfUse, object).flat().some(Boolean),
  },
  handlers: [
    {
      name: 'OVNAuditSchedule',
      kind: 'Neutron',
      owns: { conditions: ['OVNAuditScheduled'] },
      wakesOn: [on.generation, on.status('serving', 'ovnAudit.read'), on.blocker('drift audit')],
      watches: { ...runs, CronJob: [on.generation] },
      glancesAt: ['Event'],
    },
    {
      name: 'OVNAudit',
      kind: 'Neutron',
      owns: { status, conditions: ['OVNAuditInSync'] },
      wakesOn: [
        on.generation,
        on.status('serving'),
        on.blocker('drift audit'),
        on.annotations(AUDIT_ANNOTATION),
      ],
      watches: { ...runs, ConfigMap: [on.everyChange], OVNRepair: [on.status('finishedAt')] },
      glancesAt: ['Event'],
      leftOutOfPreviews: true,
    },
  ],
  permissions: {
    resources: {
      ...may.writeNeutronStatus,
      ...may.raiseEvents,
      // To keep the reports that repairs approve, and to audit again after a repair.
      OVNRepair: 'list',
      ConfigMap: `list ${may.apply}`,
    },
    children: {
      CronJob: may.apply,
      Job: 'get list create patch delete',
      ...may.explainJobs,
    },
    registrations: may.reachTargetClusters,
  },
  // It holds an audit's report.
  memory: { request: '128Mi', limit: '512Mi' },
});

export default definition;
export type Owned = OwnedStatus<typeof definition>;
