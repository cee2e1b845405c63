import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { extraConfigProblems } from '#shared/api/owned-keys.ts';
import { specProblems } from '#shared/api/rules/index.ts';
import { testCases } from '#shared/api/rules/test-cases.ts';
import { agentSpec } from '#shared/api/spec/agent.ts';
import { neutronSpec } from '#shared/api/spec/neutron.ts';
import { GROUP, pathOf } from '#shared/kube/kinds.ts';
import { readCatalog } from '../../scripts/catalog/catalog.ts';
import { admissionRules } from '../../scripts/generate/admission-rules.ts';
import { customKinds } from '../../scripts/generate/custom-kinds.ts';
import { installProduct, startCluster, waitFor } from '../cluster/index.ts';

const namespace = 'openstack';
const schemas = { Neutron: neutronSpec, NeutronMetadataAgent: agentSpec };

/** The fields and values of the reference operator's repair walkthrough. */
const walkthrough = `
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata: {name: neutron-dbsync, namespace: openstack}
spec:
  openStackRelease: "2026.1"
  deployment: {replicas: 1}
  workers: {deployment: {replicas: 1}}
  image: {repository: ghcr.io/c5c3/neutron, tag: "2026.1"}
  database: {clusterRef: {name: openstack-db}, database: neutron_dbsync, secretRef: {name: neutron-db}}
  cache: {clusterRef: {name: openstack-memcached}}
  messaging: {secretRef: {name: neutron-dbsync-messaging}}
  ovn: {centralRef: {name: neutron-dbsync-ovn}}
  keystoneEndpoint: http://keystone.openstack.svc.cluster.local:5000/v3
  serviceUser:
    {username: admin, projectName: admin, userDomainName: Default, projectDomainName: Default,
     secretRef: {name: keystone-admin, key: password}}
  ovnDBSync: {syncMode: repair, suspend: true}
`;

const { deployment: _api, workers: _workers, ...minimalNeutron } = parse(walkthrough).spec;
const minimal = {
  Neutron: minimalNeutron,
  NeutronMetadataAgent: {
    openStackRelease: '2026.1',
    image: minimalNeutron.image,
    chassisRef: { name: 'chassis' },
  },
  OVNRepair: { neutronRef: { name: 'neutron' }, approvedReport: '0123456789ab', api: 'Stop' },
};

/** What a block needs when a case sets one field of it. */
const requiredIn = {
  autoscaling: { maxReplicas: 5, targetCPUUtilization: 80 },
  gateway: { hostname: 'neutron.example.test', parentRef: { name: 'gateway' } },
  nova: { serviceUser: { secretRef: { name: 'nova' } } },
  verticalAutoscaling: { updateMode: 'Off' },
};

function build(kind, changes = {}) {
  const spec = structuredClone(minimal[kind]);
  const object = { apiVersion: `${GROUP}/v1alpha1`, kind, metadata: { name: 'sample' }, spec };
  for (const [path, value] of Object.entries(changes)) {
    const names = path.split('.');
    const parent = names
      .slice(0, -1)
      .reduce((at, name) => (at[name] ??= structuredClone(requiredIn[name] ?? {})), object);
    parent[names.at(-1)] = structuredClone(value);
  }
  return object;
}

function storedName(stored) {
  return `stored-${createHash('sha256').update(JSON.stringify(stored)).digest('hex').slice(0, 8)}`;
}

/** Each case of a rule at each of its fields. */
function trialsOf(rule) {
  return (testCases[rule.id] ?? []).flatMap((cases, index) =>
    rule.on.flatMap(({ kind, path }) =>
      cases
        .filter(({ at = '' }) => path.endsWith(at))
        .map(({ value, also, stored }) => {
          const name = stored && { 'metadata.name': storedName(stored) };
          const object = build(kind, {
            ...stored,
            ...name,
            ...also,
            ...(value !== undefined && { [path]: value }),
          });
          return {
            kind,
            path,
            breaks: index === 0,
            object,
            stored: stored && build(kind, { ...stored, ...name }),
          };
        }),
    ),
  );
}

/** Objects that break the schema, the CRD's rules and the policy at once. */
const invalid = Object.entries({
  Neutron: {
    'spec.database.port': 0,
    'spec.ovn': undefined,
    'spec.cache.servers': ['a\n'],
    'spec.image': {},
    'spec.targetClusterRef': {},
    'spec.autoscaling': { minReplicas: 1 },
  },
  NeutronMetadataAgent: {
    'spec.messaging': {},
    'spec.chassisRef': {},
    'spec.openStackRelease': 'x',
    'spec.extraConfig.ovs.ovsdb_connection': '',
  },
  OVNRepair: { 'spec.neutronRef': {} },
}).map(([kind, changes]) =>
  build(kind, {
    ...changes,
    'metadata.name': 'i'.repeat(70),
    'metadata.finalizers': [`${GROUP}/finalizer`],
  }),
);

let cluster;

/** A dry-run create, or an update if the object is stored. */
async function submit(object, isUpdate = false) {
  const address = { kind: object.kind, namespace, ...(isUpdate && { name: object.metadata.name }) };
  const current = isUpdate ? await cluster.kube.get(address) : undefined;
  const body = { ...object, metadata: { ...current?.metadata, ...object.metadata } };
  const query = { dryRun: 'All', fieldValidation: 'Strict' };
  try {
    const reply = await cluster.kube.stream({
      method: isUpdate ? 'PUT' : 'POST',
      path: pathOf(address),
      query,
      body,
    });
    const admitted = JSON.parse(Buffer.concat(await reply.toArray()).toString());
    return { refusal: '', warnings: reply.headers.warning ?? '', admitted };
  } catch (error) {
    if (error.code !== 422) {
      throw error;
    }
    return { refusal: error.message, warnings: '' };
  }
}

/** The same CRD with no schema, under which anything can be stored. */
function permissive({ kind, plural }) {
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const versions = [{ name: 'v1alpha1', served: true, storage: true, schema }];
  return JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: { group: GROUP, scope: 'Namespaced', names: { kind, plural }, versions },
  });
}

beforeAll(async () => {
  cluster = await startCluster({ controllers: ['validatingadmissionpolicy-status'] });
  await cluster.createNamespace(namespace);
  await cluster.kubectlWithInput(
    customKinds.map(permissive).join('\n'),
    'apply',
    '--server-side',
    '-f',
    '-',
  );
  const stored = admissionRules.flatMap(trialsOf).flatMap((trial) => trial.stored ?? []);
  for (const object of new Map(
    [...stored, ...invalid].map((one) => [one.kind + one.metadata.name, one]),
  ).values()) {
    await waitFor('the object to be stored', () =>
      cluster.kube.create({ kind: object.kind, namespace }, object),
    );
  }
  await installProduct(cluster);
  for (const object of invalid) {
    const fresh = { ...object, metadata: { name: 'fresh' } };
    await waitFor('the schema to be in force', async () =>
      (await submit(fresh)).refusal.includes('Required value'),
    );
  }
}, 240_000);

afterAll(() => cluster?.stop());

function ownProblems({ kind, metadata, spec }) {
  const parsed = schemas[kind].parse(spec);
  return [
    ...specProblems(kind, { name: metadata.name, spec: parsed }),
    ...extraConfigProblems(kind, parsed.extraConfig),
  ];
}

function offlineRefusals(rule, { kind, metadata, spec }) {
  return rule.refusals?.({ kind, name: metadata.name, spec: schemas[kind].parse(spec) }) ?? [];
}

describe.for(admissionRules)('$id on $on.0.kind', (rule) => {
  const trials = trialsOf(rule);
  const described = (object) => JSON.stringify(object).slice(0, 1500);

  test('has a breaking and a passing case for each of its fields', () => {
    for (const field of rule.on) {
      const own = trials.filter(({ kind, path }) => kind === field.kind && path === field.path);
      expect(new Set(own.map(({ breaks }) => breaks)), field.path).toEqual(new Set([true, false]));
    }
  });

  test('names the field and the remedy when it is broken, as its TypeScript check does', async () => {
    for (const { path, object, stored } of trials.filter(({ breaks }) => breaks)) {
      const { refusal, warnings } = await submit(object, stored !== undefined);
      if (rule.layer === 'warning') {
        expect(refusal).toBe('');
      }
      const said = rule.layer === 'warning' ? warnings : refusal;
      expect(said, described(object)).toContain(rule.message);
      expect(said, described(object)).toContain(path);
      if (rule.refusals && !rule.problems) {
        expect(offlineRefusals(rule, object), described(object)).toEqual([
          `${path}: ${rule.message}`,
        ]);
      }
      if (!rule.problems) {
        continue;
      }
      const own = ownProblems(object).filter(
        (problem) => problem.startsWith(path) && problem.endsWith(rule.message),
      );
      expect(own, described(object)).toHaveLength(1);
      if (rule.layer === 'policy') {
        expect(refusal).toContain(own[0]);
      }
    }
  });

  test('lets the rest pass, as the TypeScript checks do', async () => {
    for (const { kind, object, stored } of trials.filter(({ breaks }) => !breaks)) {
      const { refusal, warnings } = await submit(object, stored !== undefined);
      expect(refusal, described(object)).toBe('');
      expect(warnings).not.toContain(rule.message);
      if (kind in schemas) {
        expect(ownProblems(object), described(object)).toEqual([]);
        expect(offlineRefusals(rule, object), described(object)).toEqual([]);
      }
    }
  });
});

test.for(invalid)(
  'an invalid stored $kind takes a status and loses its finalizer',
  async ({ kind, metadata }) => {
    const address = { kind, namespace, name: metadata.name };
    const patch = (suffix, body) => {
      const headers = { 'content-type': 'application/merge-patch+json' };
      const query = { fieldValidation: 'Strict' };
      return cluster.kube.json({
        method: 'PATCH',
        path: pathOf(address) + suffix,
        headers,
        query,
        body,
      });
    };
    const status = {
      conditions: [{ type: 'Ready', status: 'False', later: 1 }],
      upgradePhase: 'Later',
      later: { a: 1 },
    };
    expect((await patch('/status', { status })).status).toEqual({
      ...status,
      observedGeneration: -1,
    });
    await patch('', { metadata: { annotations: { note: 'kept' } } });
    await cluster.kube.delete(address);
    expect(
      (await patch('/status', { status: { observedGeneration: 2 } })).metadata.deletionTimestamp,
    ).toBeDefined();
    await patch('', { metadata: { finalizers: null } });
    expect(await cluster.kube.get(address)).toBeUndefined();
  },
);

test("the reference's walkthrough manifest is accepted without a warning", async () => {
  const flags = ['--dry-run=server', '--warnings-as-errors', '-o', 'json', '-f', '-'];
  const admitted = JSON.parse(await cluster.kubectlWithInput(walkthrough, 'apply', ...flags));
  expect(admitted).toMatchObject(parse(walkthrough));
});

test('the CRD stores its defaults, and none that applies on reading', async () => {
  const { spec } = (await submit(build('Neutron'))).admitted;
  expect(spec).toEqual({
    ...minimalNeutron,
    cache: { ...minimalNeutron.cache, backend: 'dogpile.cache.pymemcache' },
    messaging: { secretRef: { ...minimalNeutron.messaging.secretRef, key: 'transport_url' } },
    deployment: { replicas: 3 },
    workers: { deployment: { replicas: 3 } },
    logging: { format: 'text', level: 'INFO', debug: false },
  });
  expect(neutronSpec.parse(spec)).toEqual(neutronSpec.parse(minimalNeutron));
});

test('one refusal lists the violations of several rules', async () => {
  const { refusal } = await submit(
    build('Neutron', { 'spec.region': '\n', 'spec.extraConfig': { nova: { password: 'x' } } }),
  );
  expect(refusal).toMatch(/spec\.region: .*; spec\.extraConfig\[nova\]\[password\]: /);
});

test('a warning gives the successor of a deprecated option', async () => {
  const { warnings } = await submit(
    build('Neutron', { 'spec.extraConfig.cache.memcache_password': 'x' }),
  );
  expect(warnings).toContain('spec.extraConfig[cache][memcache_password] (now [cache] password)');
});

test('the warning about a credential names its option, and never its value', async () => {
  const { warnings } = await submit(
    build('Neutron', {
      'spec.extraConfig.designate.password': 'EXAMPLE-ONLY-1',
      'spec.extraConfigLists.database.slave_connection': ['mysql://a:EXAMPLE-ONLY-2@db/neutron'],
    }),
  );
  expect(warnings).toContain('spec.extraConfig[designate][password]');
  expect(warnings).toContain('spec.extraConfigLists[database][slave_connection]');
  expect(warnings).not.toContain('EXAMPLE-ONLY');
});

test.for([
  ['Neutron', 'spec.deployment.replicas'],
  ['Neutron', 'spec.autoscaling.maxReplicas'],
  ['Neutron', 'spec.apiServer.uwsgi.processes'],
  ['Neutron', 'spec.deployment.strategy.rollingUpdate.maxSurge'],
  ['Neutron', 'spec.podDisruptionBudget.maxUnavailable'],
  ['NeutronMetadataAgent', 'spec.metadataWorkers'],
  ['OVNRepair', 'spec.maxDeletions'],
])('a %s takes no more than 32 bits in %s', async ([kind, path]) => {
  expect((await submit(build(kind, { [path]: 2 ** 31 - 1 }))).refusal).toBe('');
  expect((await submit(build(kind, { [path]: 2 ** 31 }))).refusal).toContain(
    `${path} in body should be less than or equal to`,
  );
});

test('every option of a release at once, with long lists, stays within the cost limits', async () => {
  const sections = Object.entries(readCatalog('2026.2').options).map(([section, names]) => {
    const allowed = names.filter(
      (name) => extraConfigProblems('Neutron', { [section]: { [name]: '' } }).length === 0,
    );
    return [section, Object.fromEntries(allowed.map((name) => [name, 'v'.repeat(200)]))];
  });
  const many = Array.from({ length: 500 }, (_, index) => `example.com/key-${index}`);
  const large = build('Neutron', {
    'spec.openStackRelease': '2026.2',
    'spec.extraConfig': Object.fromEntries(sections),
    'spec.deployment.tolerations': many.map((key) => ({ key })),
    'spec.logging.perLoggerLevels': Object.fromEntries(many.map((name) => [name, 'INFO'])),
  });
  expect((await submit(large)).refusal).toBe('');
});

test('OVNRepairs can be listed by the Neutron that they name', async () => {
  const named = (name) =>
    cluster.kube.list({
      kind: 'OVNRepair',
      namespace,
      fieldSelector: `spec.neutronRef.name=${name}`,
    });
  expect((await named('neutron')).items).toHaveLength(1);
  expect((await named('other')).items).toEqual([]);
});

test('the schedule rule agrees with what a CronJob accepts', async () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
  for (const { value: schedule } of testCases['sync-schedule']
    .flat()
    .filter(({ value }) => value !== '')) {
    const spec = { schedule, jobTemplate: { spec: { template } } };
    const cronJob = await submit({
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { name: 'a' },
      spec,
    });
    const neutron = await submit(build('Neutron', { 'spec.ovnDBSync.schedule': schedule }));
    expect(neutron.refusal === '', schedule).toBe(cronJob.refusal === '');
  }
});

test('kubectl applies a quantity written as a number, and explains the field', async () => {
  const object = build('Neutron', {
    'spec.deployment.resources.requests': { cpu: 0.5, memory: '1Gi' },
  });
  const flags = ['--server-side', '--dry-run=server', '-n', namespace, '-o', 'json', '-f', '-'];
  expect(
    JSON.parse(await cluster.kubectlWithInput(JSON.stringify(object), 'apply', ...flags)),
  ).toMatchObject(object);
  expect(await cluster.kubectl('explain', 'neutron.spec.deployment.resources')).toContain(
    'What the scheduler reserves',
  );
});

test("Kubernetes' type check of the policies finds nothing", async () => {
  const statuses = await waitFor('the type check', async () => {
    const { items } = JSON.parse(
      await cluster.kubectl('get', 'validatingadmissionpolicies', '-o', 'json'),
    );
    return (
      items.every(({ status }) => status?.typeChecking) &&
      items.map(({ status }) => status.typeChecking)
    );
  });
  expect(statuses).toEqual(Array.from({ length: 18 }, () => ({})));
});
