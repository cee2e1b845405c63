// What the operator does with audits. ovn-audit-program.test.ts runs the real program.
import { describe, expect, test } from 'vitest';
import { AUDIT_ANNOTATION } from '#shared/api/audit-status.ts';
import { findCondition } from '#shared/api/conditions.ts';
import { annotationKeys } from '#shared/api/names.ts';
import { fail, keepRunning, neverStart, scheduledRun, succeed, waitFor } from '../cluster/index.ts';
import { auditReport, drifted, finding, healthy } from '../fixtures/audits.ts';
import {
  AUDIT_CRON_JOB,
  auditedRarely,
  AuditedSite,
  finds,
  OWN_IMAGE,
} from '../harness/audited-site.ts';
import { release, startSite } from '../harness/index.ts';

const REPORTS = 'app.kubernetes.io/component=ovn-audit-report';
const auditEvents = async (site) =>
  (await site.reasons()).filter((reason) => reason.startsWith('OVNAudit'));
const suspended = (ovn, suspend) => ovn.matches('CronJob', AUDIT_CRON_JOB, { spec: { suspend } });

async function scheduledAudit(ovn, behaviour) {
  const { cluster, namespace } = ovn.site;
  ovn.play({ audit: behaviour });
  const { metadata } = await scheduledRun(cluster, namespace, AUDIT_CRON_JOB);
  await ovn.shows({ ovnAudit: { job: metadata.name } });
  return (await ovn.site.status()).ovnAudit;
}

describe.concurrent('audits', () => {
  test('a Neutron that asks for none never calls the function, and {} is every 15 minutes', async (context) => {
    const ovn = await AuditedSite.start(context, {
      networkPolicy: { ingress: [{ namespaceSelector: {} }] },
    });
    const { site } = ovn;
    await site.operator.resync();
    expect(site.operator.deliveries).not.toContain('ovn-audit');

    await site.edit({ ovnAudit: {} });
    await site.until('OVNAuditScheduled', 'AuditsScheduled');
    const { spec } = await site.exists('CronJob', AUDIT_CRON_JOB);
    expect(spec).toMatchObject({
      schedule: '*/15 * * * *',
      suspend: false,
      concurrencyPolicy: 'Forbid',
    });
    const pod = spec.jobTemplate.spec.template;
    expect(pod.spec).toMatchObject({
      automountServiceAccountToken: false,
      containers: [{ image: OWN_IMAGE, env: [{ name: 'OS_DATABASE__CONNECTION' }] }],
    });
    // The policy that lets Neutron's pods reach both databases selects this one, and the Service
    // does not.
    expect(pod.metadata.labels).toMatchObject(
      (await site.exists('NetworkPolicy')).spec.podSelector.matchLabels,
    );
    expect(pod.metadata.labels).not.toMatchObject((await site.exists('Service')).spec.selector);

    await site.edit({ ovnAudit: null });
    await site.gone('CronJob', AUDIT_CRON_JOB);
    await waitFor('the conditions to go', async () =>
      (await site.status()).conditions.every(({ type }) => !type.startsWith('OVNAudit')),
    );
  });

  test('each result is stored, summed up and announced once, and none touches Ready', async (context) => {
    const ovn = await AuditedSite.start(context, auditedRarely);
    const { site } = ovn;
    await site.until('OVNAuditScheduled', 'AuditsScheduled');
    await site.until('OVNAuditInSync', 'NotAudited');

    const first = await scheduledAudit(ovn, finds(drifted));
    await site.until(
      'OVNAuditInSync',
      'SecurityDrift',
      /1 security, 1 connectivity.*port web accepts/,
    );
    const stored = await site.exists('ConfigMap', first.configMap);
    expect(JSON.parse(stored.data['report.json'])).toEqual(drifted);
    expect(findCondition(await site.status(), 'Ready').status).toBe('True');

    const url = 'mysql+pymysql://neutron:hunter2@db/neutron';
    const failed = await scheduledAudit(ovn, fail(1, `Error: cannot use ${url}\n`));
    await site.until(
      'OVNAuditInSync',
      'AuditInconclusive',
      /gave no report: Error: cannot use .*neutron:\*\*\*@db/,
    );
    expect(failed.lastConclusive).toEqual(first.lastConclusive);
    await scheduledAudit(ovn, succeed('ovn-job result: {"type":"rep'));
    await site.until('OVNAuditInSync', 'AuditInconclusive', /cut off/);

    const again = await scheduledAudit(ovn, finds(drifted));
    expect(again.lastConclusive.since).toEqual({ security: first.time, connectivity: first.time });
    await scheduledAudit(ovn, finds(auditReport([finding('stale', 'tidiness')])));
    await site.until('OVNAuditInSync', 'AuditInSync');
    expect(await auditEvents(site)).toEqual([
      'OVNAuditDriftDetected',
      'OVNAuditInconclusive',
      'OVNAuditDriftResolved',
    ]);
    expect((await site.status()).drift).toBeUndefined();
    expect(await site.operator.resync()).toEqual([]);
  });

  test('a request needs no schedule, and says why its Job waits or has no result', async (context) => {
    const ovn = await AuditedSite.start(context);
    const { site } = ovn;
    expect(await ovn.audit()).toMatchObject({ verdict: 'drift', report: drifted.id });
    expect(await site.get('CronJob', AUDIT_CRON_JOB)).toBeUndefined();

    ovn.play({ audit: neverStart('InvalidImageName', 'no such image') });
    await ovn.ask('second');
    await ovn.shows({
      ovnAuditRequest: { message: expect.stringMatching(/waits: .*no such image/) },
    });
    await site.delete('Job', (await site.status()).ovnAuditRequest.job);
    await ovn.shows({
      ovnAuditRequest: { request: 'second', phase: 'Finished', verdict: 'inconclusive' },
    });

    // Nothing would renew the result, so it goes. Its report can still be approved.
    await site.kubectl('annotate', 'neutron', site.name, `${AUDIT_ANNOTATION}-`);
    await waitFor('the result to go', async () => !(await site.status()).ovnAudit);
    expect(await site.list('ConfigMap', REPORTS)).toHaveLength(1);
  });

  test('without an image both conditions name the setting, and the spec can give one', async ({
    onTestFinished,
  }) => {
    const ovn = new AuditedSite(await startSite({ onTestFinished }));
    const { site } = ovn;
    await site.install(auditedRarely);
    await site.until('OVNAuditScheduled', 'AuditImageUnknown', /OWN_IMAGE/);
    await site.until('OVNAuditInSync', 'AuditImageUnknown', /spec\.ovnAudit\.image/);
    expect(await ovn.audit()).toMatchObject({
      verdict: 'inconclusive',
      message: expect.stringContaining('OWN_IMAGE'),
    });

    await site.edit({
      ovnAudit: { image: { repository: 'mirror.example.test/functions', tag: '1' } },
    });
    const { job } = await ovn.audit('second');
    const { spec } = await site.exists('Job', job);
    expect(spec.template.spec.containers[0].image).toBe('mirror.example.test/functions:1');
  });

  test('an audit waits for an upgrade step, goes on during a pause, and gives way after it', async (context) => {
    const upgradePolicy = { pauseBefore: ['Contract'] };
    const ovn = await AuditedSite.start(context, { ...auditedRarely, upgradePolicy });
    const { site } = ovn;
    ovn.play({ 'db-expand': keepRunning(), 'db-contract': keepRunning() });
    await site.edit(release('2026.2'));
    await site.until('OVNAuditScheduled', 'AuditsWait', /the upgrade to end or to pause/);
    await suspended(ovn, true);
    await ovn.ask('during expand');
    await ovn.shows({
      ovnAuditRequest: { phase: 'Waiting', message: expect.stringContaining('the upgrade') },
    });
    expect(ovn.started).toEqual([]);

    ovn.play({ 'db-expand': undefined });
    await ovn.shows({
      upgrade: { pausedBefore: 'Contract' },
      ovnAuditRequest: { phase: 'Finished' },
    });
    await suspended(ovn, false);
    await ovn.repair();
    await ovn.reaches({ phase: 'Waiting', reason: 'Migrating' });
    await site.delete('OVNRepair', 'fix');

    ovn.play({ audit: keepRunning() });
    await ovn.ask('during the pause');
    await ovn.running('audit', 2);
    const run = await scheduledRun(site.cluster, site.namespace, AUDIT_CRON_JOB);
    await site.patch('Neutron', site.name, {
      metadata: { annotations: { [annotationKeys.promote]: '2026.2/Contract' } },
    });
    await site.gone('Job', run.metadata.name);
    await ovn.shows({ upgradePhase: 'Contracting', ovnAuditRequest: { phase: 'Waiting' } });

    ovn.play({ 'db-contract': undefined, audit: finds(healthy) });
    await ovn.shows({
      installedRelease: '2026.2',
      ovnAuditRequest: { phase: 'Finished', verdict: 'in-sync' },
    });
  });

  test('a stop ends a running audit, which is done again afterwards', async (context) => {
    const ovn = await AuditedSite.start(context, auditedRarely);
    const { site } = ovn;
    ovn.play({ audit: keepRunning() });
    await ovn.ask('first');
    await ovn.running('audit');
    await site.edit({ stopped: true });
    await site.until('DatabaseReady', 'Stopped');
    await site.until('OVNAuditScheduled', 'AuditsWait', /spec\.stopped/);
    ovn.play({ audit: finds(healthy) });
    await site.edit({ stopped: false });
    await ovn.shows({ ovnAuditRequest: { request: 'first', verdict: 'in-sync' } });
    expect(ovn.started).toEqual(['audit', 'audit']);
  });
});
