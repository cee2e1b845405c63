// The chart and `kubectl neutron manifests` give the same objects. chart-release.test.ts installs
// them.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { VERSION } from '#shared/version.ts';
import { manifests } from '../../cli/manifests/print.ts';
import { parseValues } from '../../cli/manifests/read-values.ts';
import { program } from '../../cli/program.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { valueExamples, valuesWith } from '../harness/chart-values.ts';
import { CliProcess } from '../harness/cli-process.ts';
import { CHART, helm } from '../harness/helm.ts';

const folder = scratchFolder();
const home = folder.path;
afterAll(() => folder.remove());

const KEEP = 'helm.sh/resource-policy';
const parse = (text) =>
  parseAllDocuments(text, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);

const render = async (values, namespace = 'neutron-system', chart = CHART) =>
  parse(await helm(['template', 'neutron', chart, `--namespace=${namespace}`], { home, values }));

/**
 * By name, but for two differences: Helm makes the release's namespace, and is told what to keep.
 */
function comparable(objects, namespace = 'neutron-system') {
  const named = {};
  for (const object of JSON.parse(JSON.stringify(objects))) {
    const { apiVersion, kind, metadata } = object;
    const { [KEEP]: _keep, ...annotations } = metadata.annotations ?? {};
    const name = [apiVersion, kind, metadata.namespace, metadata.name].join(' ');
    expect(named[name], `${name} is there once`).toBeUndefined();
    if (kind !== 'Namespace' || metadata.name !== namespace) {
      named[name] = { ...object, metadata: { ...metadata, annotations } };
    }
  }
  return named;
}

const noFlags = { knative: true, crds: true, namespaces: true };
const printed = (values, namespace = 'neutron-system') =>
  comparable(manifests({ ...noFlags, namespace }, parseValues(JSON.stringify(values))), namespace);

async function expectSame(values, namespace = 'neutron-system') {
  const rendered = comparable(await render(values, namespace), namespace);
  expect(rendered).toEqual(printed(values, namespace));
  return rendered;
}

const command = () => program().commands.find((each) => each.name() === 'manifests');

/** The objects of a command line. */
function printedFor(line) {
  const parser = command();
  parser.action(() => {}).parse(line.split(' ').filter(Boolean), { from: 'user' });
  return manifests(parser.opts());
}

test('with no values, the chart is the manifests that demand a token, less the namespace', async () => {
  const objects = await render({});
  expect(comparable(objects)).toEqual(comparable(printedFor('--require-token')));
  expect(objects.filter(({ kind }) => kind === 'Namespace')).toMatchObject([
    { metadata: { name: 'c5c3-clusters' } },
  ]);
  const kept = objects.filter(({ metadata }) => metadata.annotations?.[KEEP] === 'keep');
  expect(kept).toEqual(
    objects.filter(({ kind }) => /^(Namespace|CustomResource|ValidatingAdmission)/.test(kind)),
  );
});

describe('each flag of `manifests` has a value', () => {
  const cases: [line: string, values: object, beside?: object[]][] = [
    ['', {}],
    ['--image r.test/all:7', { image: { repository: 'r.test/all', tag: 7 } }],
    ['--image r.test/n-{name}:latest', { image: { repository: 'r.test/n-{name}', tag: 'latest' } }],
    ['--image gate=r.test/gate', { components: { gate: { image: 'r.test/gate' } } }],
    ['--pull-policy Always', { image: { pullPolicy: 'Always' } }],
    ['--pull-secret a,b', { image: { pullSecrets: ['a', 'b'] } }],
    ['--only gate --monitoring', { only: ['gate'], monitoring: { enabled: true } }],
    ['--watch a,b --no-knative', { watch: ['a', 'b'], knative: { enabled: false } }],
    [
      '--set RECORD=true --set CLUSTERS_NAMESPACE=',
      { settings: { CLUSTERS_NAMESPACE: '', RECORD: true } },
    ],
    [
      '--set CLUSTERS_NAMESPACE=neutron-system',
      { settings: { CLUSTERS_NAMESPACE: 'neutron-system' } },
    ],
    ['--require-token', { requireToken: true }],
    [
      '--monitoring --runbook-url https://git.test/a',
      { monitoring: { enabled: true, runbookUrl: 'https://git.test/a' } },
    ],
    ['--knative-namespace serving', { knative: { namespaces: ['serving'] } }],
    ['--no-crds --no-namespaces', { crds: false, namespaces: false }],
    ['--target-role --watch a', { targetRole: true, watch: ['a'] }],
    // The flag prints the account alone, and the value adds it.
    ['--plan-role', { planRole: true }, printedFor('')],
  ];

  test('no flag is missing here', () => {
    const covered = new Set(['--values', ...cases.flatMap(([line]) => line.split(' '))]);
    const flags = command().options.map(({ long }) => long);
    expect(flags.filter((flag) => !covered.has(flag))).toEqual([]);
  });

  test.for(cases)('%s', async ([line, values, beside = []]) => {
    const objects = await render({ requireToken: false, ...values });
    expect(comparable(objects)).toEqual(comparable([...beside, ...printedFor(line)]));
  });
});

describe('`manifests --values` and the chart agree', () => {
  const paths = Object.keys(valueExamples);
  const CIDRS = 'networkPolicy.kubeApiServer.cidrs';

  /** The values that a value needs to have an effect. */
  function prerequisites(path) {
    if (path.startsWith('networkPolicy.')) {
      return ['networkPolicy.enabled', CIDRS];
    }
    return path.startsWith('monitoring.') ? ['monitoring.enabled'] : [];
  }

  test('each value has an example', () => {
    const page = readFileSync(join(CHART, '../../docs/chart-values.md'), 'utf8');
    expect(paths).toEqual([...page.matchAll(/^\| `([\w.]+)`/gm)].map(([, path]) => path));
  });

  test.for(paths)('%s has an effect, and the same in both', async (path) => {
    // The CRDs take longest to parse, and no other value changes them.
    const base = path === 'crds' ? [] : ['crds'];
    const others = prerequisites(path).filter((each) => each !== path && path !== CIDRS);
    const rendered = await expectSame(valuesWith([...base, path, ...prerequisites(path)]));
    expect(rendered).not.toEqual(printed(valuesWith([...base, ...others])));
  });

  test('on values that are combined at random, in any namespace', async () => {
    // These would hide the others, or contradict one.
    const apart = new Set([
      'crds',
      'only',
      'targetRole',
      'podDisruptionBudget.minAvailable',
      CIDRS,
    ]);
    const combinable = paths.filter((path) => !apart.has(path));
    const chosen = fc.tuple(...combinable.map((path) => fc.constantFrom([], [path])));
    const namespace = fc.constantFrom('neutron-system', 'openstack', 'c5c3-clusters', '123');
    await fc.assert(
      fc.asyncProperty(chosen, namespace, async (some, name) => {
        await expectSame(valuesWith(['crds', CIDRS, ...some.flat()]), name);
      }),
      { seed: 17, numRuns: 20, endOnFailure: true },
    );
  });

  test.for([
    { replicas: 1 },
    { settings: null, watch: null, resources: null, podLabels: null, components: null, only: null },
    { image: { tag: null, pullSecrets: null }, monitoring: { enabled: true, labels: null } },
    { planRole: true, only: ['gate'] },
  ])('on %j', async (values) => {
    await expectSame({ crds: false, ...values });
  });

  test.for([
    [{ nodeselector: {} }, /nodeselector/],
    [{ image: { repository: 'r.test/all:1' } }, /repository/],
    [{ image: { tag: 1.1 } }, /tag/],
    [{ image: { digest: 'abc' } }, /digest/],
    [{ watch: ['Open Stack'] }, /watch/],
    [{ only: ['gateway'] }, /only/],
    [{ components: { gateway: {} } }, /gateway/],
    [{ settings: { LOG_LEVEL: 'loud' } }, /LOG_LEVEL/],
    [{ settings: { CONCURRENCY: 'many' } }, /CONCURRENCY/],
    [{ settings: { CONCURRENCY: 0 } }, /CONCURRENCY/],
    [{ settings: { CLUSTERS_NAMESPACE: 'a/b' } }, /CLUSTERS_NAMESPACE/],
    [{ settings: { WATCH_NAMESPACES: 'a' } }, /WATCH_NAMESPACES/],
    [{ extraEnv: [{ name: 'ALLOWED_CALLERS', value: '' }] }, /extraEnv/],
    [{ podLabels: { 'app.kubernetes.io/name': 'other' } }, /podLabels|app.kubernetes.io.name/],
    [
      { components: { config: { extraEnv: [{ name: 'LOG_LEVEL', value: 'debug' }] } } },
      /components\.config\.extraEnv.*give a setting under `settings`/,
    ],
    [
      { components: { gate: { podLabels: { 'app.kubernetes.io/version': '1' } } } },
      /components\.gate\.podLabels.*the operator sets this label/,
    ],
    [{ resources: { limits: { memory: '1GB' } } }, /memory/],
    [{ replicas: 0 }, /replicas/],
    [{ knative: { namespaces: [] } }, /namespaces/],
    [
      { podDisruptionBudget: { minAvailable: 1, maxUnavailable: 1 } },
      /minAvailable or maxUnavailable, not both/,
    ],
    [{ networkPolicy: { enabled: true } }, /kubeApiServer.cidrs: give the API server's addresses/],
    [{ networkPolicy: { kubeApiServer: { cidrs: ['192.0.2.1'] } } }, /cidrs/],
  ])('that %j is refused, by name', async ([values, named]) => {
    await expect(render(values)).rejects.toThrow(named);
    expect(() => printed(values)).toThrow(named);
  });
});

test('the command reads a file of values, and its flags go over them', async () => {
  const file = join(home, 'values.yaml');
  writeFileSync(file, 'watch: [a]\nknative: { enabled: no }\nsettings: { LOG_LEVEL: warn }\n');
  const run = (...flags) => new CliProcess(['manifests', '--values', file, ...flags]).ended();
  const { stdout } = await run('--no-crds', '--watch=b', '--set=RECORD=true');
  const line =
    '--no-crds --no-knative --require-token --watch b --set LOG_LEVEL=warn --set RECORD=true';
  expect(comparable(parse(stdout))).toEqual(comparable(printedFor(line)));

  writeFileSync(file, 'replicas: two\n');
  expect(await run()).toMatchObject({
    code: 3,
    stderr: expect.stringContaining(`${file}: replicas: `),
  });
});

test('the chart passes `helm lint`, and works packed as a dependency of another', async () => {
  await helm(['lint', '--strict', CHART], { home });
  const parent = join(home, 'parent');
  mkdirSync(parent);
  writeFileSync(join(parent, 'Chart.yaml'), 'apiVersion: v2\nname: parent\nversion: 1.0.0\n');
  await helm(['package', CHART, '--destination', home], { home });
  const archive = `neutron-functions-${VERSION}.tgz`;
  cpSync(join(home, archive), join(parent, 'charts', archive));
  const values = { crds: false, watch: ['a'] };
  const objects = await render(
    { global: { region: 'a' }, 'neutron-functions': values },
    undefined,
    parent,
  );
  expect(comparable(objects)).toEqual(printed(values));
});
