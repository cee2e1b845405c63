import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { AUDIT_COMPONENT, childNames } from '#shared/api/names.ts';
import { scheduledRun } from '../cluster/index.ts';
import { drifted, healthy, outcomes, undoRecord } from '../fixtures/audits.ts';
import { answer, finds, taskOf } from '../harness/audited-site.ts';
import type { Scenario } from './scenarios.ts';
import { NAME, textAt } from './seen.ts';
import type { Trial } from './trial.ts';

const ovnAudit = {
  schedule: '0 0 29 2 *',
  image: { repository: 'registry.example.test/neutron-functions', tag: '1' },
};

/** Creates an OVNRepair, and waits for its success and for the audit that follows it. */
async function repair(trial: Trial, name: string, more: object): Promise<void> {
  const spec = { neutronRef: { name: NAME }, approvedReport: drifted.id, ...more };
  const manifest = { kind: 'OVNRepair', metadata: { name, namespace: trial.namespace }, spec };
  await trial.act('the OVNRepair', () => trial.rig.cluster.apply(manifest));
  await trial.until(`${name} to succeed`, () =>
    trial.history
      .all('OVNRepair')
      .some((each) => each.name === name && textAt(each, 'status', 'phase') === 'Succeeded'),
  );
  await trial.until(`the audit after ${name}`, () => {
    const { request = '', phase } = trial.status.ovnAuditFollowUp ?? {};
    return request.endsWith(` ${name}`) && phase === 'Finished';
  });
}

/** A scheduled audit, a requested one, a repair of what that has found, and its undo. */
async function auditRepairAndUndo(trial: Trial): Promise<void> {
  trial.cast({
    [AUDIT_COMPONENT]: finds(healthy),
    audit: finds(drifted),
    compare: answer({ type: 'plan', record: undoRecord(drifted) }),
    repair: (pod) =>
      answer(taskOf(pod) === 'undo' ? outcomes('undone', 'undone') : outcomes('mended', 'mended')),
    'follow-up': finds(healthy),
  });
  await trial.patch({ spec: { ovnAudit } });
  await trial.reaches('OVNAuditScheduled', 'AuditsScheduled');
  await trial.until('a scheduled audit', () =>
    scheduledRun(trial.rig.cluster, trial.namespace, childNames.auditCronJob(NAME)),
  );
  await trial.reaches('OVNAuditInSync', 'AuditInSync');
  await trial.patch({ metadata: { annotations: { [AUDIT_ANNOTATION]: 'now' } } });
  await trial.until('the report', () => trial.status.ovnAuditRequest?.report);

  await repair(trial, 'fix', { only: ['web', 'db'] });
  trial.cast({ 'follow-up': finds(drifted) });
  await repair(trial, 'unfix', { undoes: 'fix' });
  await trial.reaches('OVNAuditInSync', 'SecurityDrift');
  await trial.ready();
}

export const auditAndTargetedRepair: Scenario = {
  setUp: (trial) => trial.install(),
  play: auditRepairAndUndo,
};
