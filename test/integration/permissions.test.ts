// Every other test fails on a permission that is missing. This one fails on a permission that
// nothing uses.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findCondition } from '#shared/api/conditions.ts';
import { annotationKeys, labelKeys } from '#shared/api/names.ts';
import { CHECK_ANNOTATION } from '#shared/api/ovn-status.ts';
import { kinds } from '#shared/kube/kinds.ts';
import { components, nameOf } from '../../knative/source/installation.ts';
import { permissionsOf } from '../../knative/source/permissions.ts';
import { grantsOf } from '../../knative/source/roles.ts';
import { fail, scheduledRun, stayUnready, succeed, waitFor } from '../cluster/index.ts';
import { auditReport, finding } from '../fixtures/audits.ts';
import { capturedLog } from '../fixtures/ovn-sync-logs/logs.ts';
import { installation, kubeconfigOf } from '../harness/accounts.ts';
import {
  neutronManifest,
  release,
  secretManifest,
  sharedCluster,
  startSite,
} from '../harness/index.ts';
import { Stub } from '../harness/bridge.ts';
import { Agent, CENTRAL, chassisManifest } from '../harness/agent.ts';
import { AUDIT_CRON_JOB, auditedRarely, AuditedSite, finds } from '../harness/audited-site.ts';
import { CRON_JOB, DriftedSite, rarely } from '../harness/drifted-site.ts';
import { guardedLife } from '../harness/guarded-site.ts';
import { forbidPods } from '../harness/refusing.ts';

const CLUSTERS = 'c5c3-clusters';
const cluster = sharedCluster();
const vpa = { verticalAutoscaling: { updateMode: 'Off' } };
const extras = {
  ...rarely,
  autoscaling: { maxReplicas: 2, targetCPUUtilization: 80 },
  workers: { deployment: vpa },
  gateway: { hostname: 'neutron.test', parentRef: { name: 'gateway' } },
  networkPolicy: { ingress: [{ namespaceSelector: {} }] },
};
const EXTRA_CHILDREN = [
  'CronJob',
  'HorizontalPodAutoscaler',
  'VerticalPodAutoscaler',
  'HTTPRoute',
  'NetworkPolicy',
];
const ours = async (site, kind) =>
  (await site.list(kind)).filter(({ metadata }) => metadata.annotations?.[annotationKeys.ownerUid]);

/**
 * The API server asks for `delete` when an owner reference changes, and the audit log does not show
 * that.
 */
async function takeOver(site, component, kind, name = site.name) {
  await site.exists(kind, name);
  const annotations = { [annotationKeys.ownerUid]: 'an-earlier-holder-of-the-name' };
  await site.patch(kind, name, { metadata: { annotations, ownerReferences: null } });
  await waitFor(
    `${kind} ${name} to be taken over`,
    async () => (await site.get(kind, name)).metadata.ownerReferences,
  );
  return `${nameOf(component)} delete ${kinds[kind].plural}`;
}

/** Refers to all that is optional, and waits until it is looked for. */
async function missingReferences(site, agent) {
  const missing = { name: 'missing' };
  const broker = { clusterRef: missing };
  await agent.create({ messaging: broker, novaMetadata: { sharedSecretRef: missing } });
  await agent.until('SecretsReady', 'WaitingForNovaSharedSecret');
  await site.create({
    messaging: { secretRef: null, ...broker },
    serviceUser: { secretRef: missing },
    secretStoreRef: { kind: 'SecretStore', ...missing },
    deployment: { priorityClassName: 'missing' },
  });
  await site.until('SecretsReady', 'SecretStoreNotReady');
  await site.create({ deployment: { priorityClassName: 'missing' } });
  await waitFor('the PriorityClass to be missed', async () =>
    (await site.status()).conditions.some(
      ({ type, message }) => type === 'DatabaseReady' && /Priority/.test(message),
    ),
  );
  // `workloads` looks for it too, and must have had its turn before the next edit.
  await site.operator.idle();
}

/** A pod that is refused or fails makes each function look for the cause. */
async function mishaps(onTestFinished) {
  const site = await startSite({ onTestFinished });
  const [ovn, agent] = [new DriftedSite(site), new Agent(site)];
  const isRefused = { message: expect.stringContaining('cannot be created') };
  await cluster.apply(chassisManifest(site.namespace));
  await site.install({ apiCheck: {} });
  await ovn.check('first');
  await forbidPods(site);
  await Promise.all([agent.create(), ovn.repair({ api: 'Live' })]);
  await agent.until('DaemonSetReady', 'DaemonSetProgressing', /cannot be created/);
  await ovn.reaches(isRefused);
  await site.kubectl('delete', 'ovnrepair', 'fix');
  await site.patch('Neutron', site.name, {
    metadata: { annotations: { [CHECK_ANNOTATION]: '2' } },
  });
  await ovn.matches('Neutron', site.name, { status: { ovnCheck: isRefused } });
  await site.edit({ region: 'refused' });
  await site.until('DatabaseReady', 'DBSyncInProgress', /cannot be created/);

  ovn.play({ 'db-sync': fail(), api: fail() });
  await site.kubectl('delete', 'quota', 'none');
  await site.edit({ region: 'failing' });
  await site.until('DatabaseReady', 'DBSyncFailed');
  site.script(
    (pod) => ({ 'neutron-api': fail(), 'api-check': stayUnready('failed: no\n') })[pod.container],
  );
  await site.setSecret('keystone-admin', { password: 'rotated' });
  await site.until('APICheckPassing', 'APICheckFailed');
  await waitFor(
    'the rollout to fail',
    async () => findCondition(await site.status(), 'DeploymentReady').reason === 'RolloutFailed',
  );
  site.script();
  await waitFor('the rotation', async () => (await site.reasons()).includes('CredentialsRotated'));
  return site.namespace;
}

async function agentLife(site, agent) {
  const sharedSecretRef = { name: 'nova' };
  await site.setSecret('nova', { shared_secret: 'first' });
  await agent.create({ ...vpa, novaMetadata: { sharedSecretRef } });
  await agent.ready();
  await site.setSecret('nova', { shared_secret: 'second' });
  // Enough ConfigMaps for one to be pruned. Overriding an owned key raises an event.
  for (const port of [1, 2, 3, 4, 5]) {
    const extraConfig = { DEFAULT: { nova_metadata_port: String(port) } };
    await agent.create({ extraConfig, ...(port === 1 && { novaMetadata: { sharedSecretRef } }) });
    await agent.ready();
  }
  const taken = await takeOver(site, 'metadata-agent', 'DaemonSet', agent.daemonSet);
  await agent.remove();
  return [taken];
}

async function neutronLife(ovn) {
  const { site } = ovn;
  await site.create(extras);
  await site.until('DeploymentReady', 'DeploymentReady');
  for (const kind of EXTRA_CHILDREN) {
    await waitFor(kind, async () => (await ours(site, kind)).length > 0);
  }
  const taken = [];
  for (const kind of ['Database', 'User', 'Grant']) {
    taken.push(await takeOver(site, 'upgrade', kind));
  }
  for (const kind of ['Deployment', 'Service', 'PodDisruptionBudget']) {
    taken.push(await takeOver(site, 'workloads', kind));
  }
  taken.push(await takeOver(site, 'config', 'Secret', 'neutron-db-connection'));

  // The gate raises an event only for a refusal.
  await site.create({ ...rarely, ...release('2028.1') });
  await site.until('DatabaseReady', 'UpgradePathInvalid');
  await site.create({ ...rarely, ...release('2026.2') });
  await site.ready();
  await ovn.repair();
  const { steps } = await ovn.reaches({ reason: 'Repaired' });
  await ovn.apiIsBack();
  await ovn.restoreRepair();
  taken.push(await takeOver(site, 'ovn-repair', 'ConfigMap', steps.verify.configMap));
  await site.kubectl('delete', 'ovnrepair', 'fix');
  const run = await scheduledRun(cluster, site.namespace, CRON_JOB);
  await waitFor('the run to be counted', async () =>
    Object.values((await site.get('Neutron')).metadata.annotations).includes(run.metadata.uid),
  );
  // Enough reports and ConfigMaps for one of each to be pruned. An overridden owned key raises an
  // event.
  const { configMap: oldest } = (await site.status()).drift;
  for (const log of ['02', '05', '06', '07', '08', '09']) {
    ovn.play({ check: succeed(capturedLog(log)) });
    await ovn.check(log);
  }
  await site.gone('ConfigMap', oldest);
  for (const workers of ['1', '2', '3', '4']) {
    await site.install({
      ...release('2026.2'),
      extraConfig: { DEFAULT: { rpc_workers: workers } },
    });
  }
  return taken;
}

/**
 * Everything on the management cluster. Returns the namespace, and the uses that the audit log
 * cannot show.
 */
async function local(onTestFinished) {
  const lease = { namespace: installation.namespace, name: 'neutron-bridge', identity: 'test' };
  const site = await startSite({
    onTestFinished,
    bridge: { lease, operatorNamespace: lease.namespace },
  });
  const [ovn, agent] = [new DriftedSite(site), new Agent(site)];
  await cluster.apply(chassisManifest(site.namespace));
  await missingReferences(site, agent);
  const taken = await Promise.all([neutronLife(ovn), agentLife(site, agent)]);
  // Only the finalizer can keep the data for a Neutron that comes just as this one goes.
  await site.operator.stopBridge();
  const guest = { suspend: true, database: { clusterRef: null, host: 'openstack-db' } };
  await cluster.apply(neutronManifest(site.namespace, 'guest', guest));
  await site.delete('Neutron');
  await site.operator.start();
  await site.gone('Neutron');
  return { namespace: site.namespace, taken: taken.flat() };
}

/**
 * A child of every kind on a target cluster, and their sweep. The shared cluster plays the target.
 */
async function remote(onTestFinished) {
  const site = await startSite({ onTestFinished, settings: { clustersNamespace: CLUSTERS } });
  const { namespace } = site;
  const kubeconfig = readFileSync(await kubeconfigOf(cluster, 'target'), 'utf8');
  const registration = secretManifest(CLUSTERS, namespace, { kubeconfig, namespaces: namespace });
  registration.metadata.labels = { 'sigs.k8s.io/multicluster-runtime-kubeconfig': 'true' };
  const mirror = secretManifest(namespace, 'mirror', {});
  mirror.metadata.labels = { [labelKeys.sharedSecretMirror]: 'true' };
  const placed = { targetClusterRef: { name: namespace } };
  await cluster.apply(registration, mirror, chassisManifest(namespace, placed));
  onTestFinished(() => cluster.kube.delete({ kind: 'Secret', ...registration.metadata }));

  await site.patch('OVNCentral', CENTRAL, { spec: placed });
  const agent = new Agent(site);
  await Promise.all([
    site.create({ ...extras, ...auditedRarely, ...placed }),
    agent.create(placed),
  ]);
  await Promise.all([site.until('NeutronAPIReady', 'APIHealthy'), agent.ready()]);
  for (const kind of EXTRA_CHILDREN) {
    await waitFor(kind, async () => (await ours(site, kind)).length > 0);
  }
  // A repair looks for its Jobs on the target cluster, even one that is refused at once.
  const spec = { neutronRef: { name: site.name }, approvedReport: '000000000000', api: 'Live' };
  await cluster.apply({ kind: 'OVNRepair', metadata: { namespace, name: 'fix' }, spec });
  await new DriftedSite(site).reaches({ reason: 'ReportNotFound' });
  await site.delete('Neutron');
  await Promise.all([site.gone('Neutron'), agent.remove()]);
  return namespace;
}

/** The bridge reports functions that do not answer. */
async function outage(onTestFinished) {
  const absent = await new Stub().start();
  onTestFinished(() => absent.stop());
  absent.answer = () => ({ status: 404 });
  const bridge = { functionUrl: absent.url, noticeAfterSeconds: 1 };
  const site = await startSite({ onTestFinished, bridge });
  await site.create();
  await waitFor('a notice', async () => (await site.reasons()).includes('FunctionUnavailable'));
  return site.namespace;
}

/** Audits, a targeted repair that expires, and more reports than are kept. */
async function auditLife(onTestFinished) {
  const ovn = await AuditedSite.start({ onTestFinished }, auditedRarely);
  const { site } = ovn;
  await ovn.audit();
  await ovn.repair({ ttlSecondsAfterFinished: 0 });
  await site.gone('OVNRepair', 'fix');
  const { configMap: oldest } = (await site.status()).ovnAudit;
  for (let port = 0; port < 11; port++) {
    ovn.play({ audit: finds(auditReport([finding(`port-${port}`)])) });
    await ovn.audit(String(port));
  }
  await site.gone('ConfigMap', oldest);
  await forbidPods(site);
  await ovn.ask('refused');
  await ovn.shows({ ovnAuditRequest: { message: expect.stringContaining('cannot be created') } });
  await site.edit({ ovnAudit: null });
  await site.gone('CronJob', AUDIT_CRON_JOB);
  return site.namespace;
}

/** What accounts have done in these namespaces or cluster-wide, as `account verb resource`. */
function usesIn(entries, ...namespaces) {
  return entries
    .filter(({ object }) => namespaces.includes(object.namespace ?? ''))
    .flatMap(({ user, verb, object, code }) => {
      const resource = [object.resource, object.subresource].filter(Boolean).join('/');
      // A server-side apply that makes the object needs `create` too.
      return [verb, ...(code === 201 ? ['create'] : [])].map(
        (each) => `${user.split(':')[3]} ${each} ${resource}`,
      );
    });
}

test(
  'every permission that is granted is used',
  { timeout: 400_000 },
  async ({ onTestFinished }) => {
    const [home, target, ...others] = await Promise.all(
      [local, remote, mishaps, outage, guardedLife, auditLife].map((life) => life(onTestFinished)),
    );
    const prefix = `system:serviceaccount:${installation.namespace}:`;
    const entries = await cluster.audit(
      ({ user, object, code }) => user.startsWith(prefix) && object && code !== 403,
    );

    const served = [...usesIn(entries, '', home.namespace, target, ...others), ...home.taken];
    const unused = components.flatMap((component) =>
      grantsOf(component, installation).flatMap(({ namespace, verb, resource }) => {
        const use = `${nameOf(component)} ${verb} ${resource}`;
        return (namespace ? usesIn(entries, namespace) : served).includes(use)
          ? []
          : [`${use} ${namespace}`];
      }),
    );
    // The rest of a target cluster's role is what the functions have just used on the management
    // cluster.
    const unusedOnTarget = components
      .flatMap((component) => permissionsOf(component, {}))
      .filter(({ where }) => where === 'target')
      .map(
        ({ kind, subresource, verb }) =>
          `neutron-target ${verb} ${kinds[kind].plural}${subresource ? `/${subresource}` : ''}`,
      )
      .filter((use) => !served.includes(use));
    expect(
      [...unused, ...unusedOnTarget],
      'drop these from the definitions, or use them here',
    ).toEqual([]);
  },
);
