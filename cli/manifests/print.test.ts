import { expect, test } from 'vitest';
import { TOKEN_AUDIENCE } from '#shared/protocol/token.ts';
import { VERSION, VERSION_LABEL } from '#shared/version.ts';
import { functionNames } from '../../functions/index.ts';
import { components } from '../../knative/source/installation.ts';
import { manifests } from './print.ts';

const print = (flags) => manifests({ knative: true, crds: false, namespaces: true, ...flags });
const containers = (flags) =>
  Object.fromEntries(
    print(flags)
      .flatMap(({ spec }) => spec?.template?.spec.containers ?? [])
      .map(({ name, image, env }) => [
        name,
        { image, ...Object.fromEntries(env.map((v) => [v.name, v.value])) },
      ]),
  );

test('images, the namespace and settings reach the components that they are for', () => {
  const { bridge, gate } = containers({
    namespace: 'net',
    image: ['gate=registry.test/gate@sha256:abc', 'registry.test:5000/neutron/{name}:7'],
    watch: ['a,b', 'a'],
    set: [
      'CONCURRENCY=4',
      'IMAGE_PULL_POLICY=Never',
      'LOG_LEVEL=debug',
      'K_SINK=http://sink.test/?a=$(B)',
    ],
  });
  const both = { WATCH_NAMESPACES: 'a,b', LOG_LEVEL: 'debug' };
  expect(gate).toEqual({
    ...both,
    image: 'registry.test/gate@sha256:abc',
    OWN_IMAGE: 'registry.test/gate@sha256:abc',
    OWN_IMAGE_PULL_POLICY: 'IfNotPresent',
    OPERATOR_NAMESPACE: 'net',
    IMAGE_PULL_POLICY: 'Never',
  });
  expect(bridge).toEqual({
    ...both,
    image: 'registry.test:5000/neutron/bridge:7',
    FUNCTION_URL: 'http://neutron-{function}.net.svc',
    LEASE_NAMESPACE: 'net',
    TOKEN_FILE: '/var/run/secrets/neutron-functions/token',
    CONCURRENCY: '4',
    K_SINK: 'http://sink.test/?a=$$(B)',
  });
});

test('one image serves every component, which its argument names', () => {
  const started = print({ image: ['registry.test/all:1'] })
    .flatMap(({ spec }) => spec?.template?.spec.containers ?? [])
    .map(({ image, args }) => [image, ...args]);
  expect(started).toEqual(components.map((name) => ['registry.test/all:1', name]));
});

test.each([
  ['a.test:5000/all:1', undefined, 'IfNotPresent'],
  ['a.test:5000/all', undefined, 'Always'],
  ['all:latest', undefined, 'Always'],
  ['all@sha256:abc', undefined, 'IfNotPresent'],
  ['all:latest', 'Never', 'Never'],
])('%s with --pull-policy %s is pulled %s, also by its Jobs', (image, pullPolicy, expected) => {
  const { spec } = print({ only: ['gate'], image: [image], pullPolicy }).at(-1);
  const [{ imagePullPolicy, env }] = spec.template.spec.containers;
  expect(imagePullPolicy).toBe(expected);
  expect(env).toContainEqual({ name: 'OWN_IMAGE_PULL_POLICY', value: expected });
});

test('each workload and pod has the version as a label, and no selector has it', () => {
  const objects = print({ knative: false });
  for (const { metadata, spec } of objects.filter((each) => each.spec?.template)) {
    expect(metadata.labels[VERSION_LABEL]).toBe(VERSION);
    expect(spec.template.metadata.labels[VERSION_LABEL]).toBe(VERSION);
  }
  const selectors = objects.map(({ spec }) => [spec?.selector, spec?.podSelector, spec?.ingress]);
  expect(JSON.stringify(selectors)).not.toContain(VERSION_LABEL);
});

test('one function alone is its own objects, unchanged, and takes a plain image', () => {
  const own = print({ image: ['gate=gate:2'] }).filter(({ metadata }) =>
    metadata.name.endsWith('neutron-gate'),
  );
  expect(print({ only: ['gate'], image: ['gate:2'], crds: true })).toEqual(own);
});

test.each([{}, { knative: false, watch: ['a'] }])(
  'with %j each object goes with one component, and monitoring with the bridge',
  (more) => {
    const names = (flags) =>
      print({ monitoring: true, namespaces: false, ...more, ...flags }).map(
        ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`,
      );
    const oneByOne = components.flatMap((name) => names({ only: [name] }));
    expect(oneByOne.toSorted()).toEqual(names({}).toSorted());
    expect(names({ only: ['gate'] })).toEqual(names({ only: ['gate'], monitoring: false }));
    expect(names({ only: ['bridge'] })).toContain('PrometheusRule neutron-system/neutron');
  },
);

test.each([
  [undefined, ''],
  ['https://git.test/neutron/blob/main', 'https://git.test/neutron/blob/main/'],
  ['https://git.test/neutron/', 'https://git.test/neutron/'],
  ['https://git.test/neutron/docs/runbook.md', 'https://git.test/neutron/'],
  ['http://wiki.test:8080', 'http://wiki.test:8080/'],
  ['https://git.test/{{a b}}', 'https://git.test/%7B%7Ba%20b%7D%7D/'],
])('with --runbook-url %s every link begins with "%s"', (runbookUrl, base) => {
  const { spec } = print({ monitoring: true, runbookUrl }).find(
    ({ kind }) => kind === 'PrometheusRule',
  );
  const rules = spec.groups.flatMap((group) => group.rules);
  expect(rules.map(({ annotations }) => annotations.runbook_url)).toEqual(
    rules.map(({ alert }) => `${base}docs/runbook.md#${alert.toLowerCase()}`),
  );
});

test('the bridge always has its token, and --require-token makes each function demand it', () => {
  const { spec } = print({ only: ['bridge'] }).find(({ kind }) => kind === 'Deployment');
  const { volumes, containers: bridges } = spec.template.spec;
  const { audience, path } = volumes[0].projected.sources[0].serviceAccountToken;
  expect(audience).toBe(TOKEN_AUDIENCE);
  expect(containers({}).bridge.TOKEN_FILE).toBe(`${bridges[0].volumeMounts[0].mountPath}/${path}`);

  const callers = (flags) =>
    Object.values(containers(flags)).flatMap((env) => env.ALLOWED_CALLERS ?? []);
  expect(callers({})).toEqual([]);
  expect(callers({ requireToken: true, namespace: 'net' })).toEqual(
    functionNames.map(() => 'system:serviceaccount:net:neutron-bridge'),
  );
});

test('roles follow the settings', () => {
  const text = (...set) => JSON.stringify(print({ set }));
  expect(text('CLUSTERS_NAMESPACE=')).not.toContain('c5c3-clusters');
  expect(text('CLUSTERS_NAMESPACE=fleet')).toContain(
    '"name":"neutron-system:neutron-access","namespace":"fleet"',
  );
  expect(text('LEASE_NAME=other')).toContain('"resourceNames":["other"]');
  expect(text()).not.toContain('services/proxy');
  expect(text('HEALTH_PROBE=proxy')).toContain('services/proxy');
});

test("a namespace of the user's choice is not made restricted, since it may hold the privileged agents", () => {
  expect(print({ namespace: 'openstack' })[0].metadata).toEqual({ name: 'openstack' });
});

test.for([
  [{ only: ['gateway'] }, '--only: there is no "gateway"; choose from bridge, finalizer'],
  [{ runbookUrl: 'https://git.test' }, 'so add --monitoring'],
  ...[
    '',
    'git.test/a',
    'file:///a',
    'https://',
    'https://u:p@git.test',
    'https://git.test/?a',
    'https://git.test/#a',
  ].map((runbookUrl) => [{ monitoring: true, runbookUrl }, 'expected an http or https address']),
  [{ namespace: 'Net' }, '--namespace: "Net" is not the name of a namespace'],
  [{ watch: [''] }, '--watch: "" is not the name of a namespace'],
  [{ image: ['neutron-{function}:1'] }, '"neutron-{function}:1" is not an image reference'],
  [{ image: ['gate='] }, '"gate=" is not an image reference'],
  [{ set: ['CONCURRENCY'] }, '--set: expected NAME=VALUE'],
  [{ set: ['CONCURRENCY=many'] }, 'bad setting: CONCURRENCY'],
  [{ set: ['LOG_LEVEL=loud'] }, 'bad setting: LOG_LEVEL'],
  [{ set: ['CONCURENCY=1'] }, 'there is no setting CONCURENCY; choose from'],
  [{ set: ['WATCH_NAMESPACES=a'] }, 'WATCH_NAMESPACES cannot be set: use --watch'],
  [{ set: ['CLUSTERS_NAMESPACE=a/b'] }, 'CLUSTERS_NAMESPACE: "a/b" is not the name of a namespace'],
])('%j is refused', ([flags, message]) => {
  expect(() => print(flags)).toThrow(message);
});
