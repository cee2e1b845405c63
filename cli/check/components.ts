// The operator itself: the bridge, each function, and whether they are of one version.
import { baseStatus } from '#shared/api/base-status.ts';
import type { Health } from '#shared/health/component.ts';
import type { StandingNotice } from '#shared/health/notice.ts';
import { componentOf } from '#shared/health/workloads.ts';
import type { Kube } from '#shared/kube/client.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { VERSION } from '#shared/version.ts';
import { functionNames } from '../../functions/index.ts';
import type { Cluster } from '../cluster.ts';
import type { ClusterFlags } from '../flags.ts';
import { adviceOn } from './advice.ts';
import { diagnose, type Evidence } from './diagnosis.ts';
import { failed, type Finding, forbidden, passed, type Section, warning } from './finding.ts';
import { settingOf, unlessForbidden } from './installation.ts';

/** Four times the Lease's duration, which leaves room for a clock that is a little off. */
const STALE_LEASE_MS = 60_000;

/** What the served namespaces tell of the operator. */
export interface Served {
  notices: StandingNotice[];
  resources: KubeObject[];
}

/** The sections on the bridge, the functions and their versions. */
export async function checkComponents(
  { kube, flags }: Cluster,
  evidence: Evidence,
  { notices, resources }: Served,
): Promise<Section[]> {
  const { installation } = evidence;
  const { namespace } = installation;
  const judge = (health: Health): Finding => judgeComponent(health, { ...flags, namespace });
  const functions = functionNames.map((name) => diagnose(name, evidence, notices));
  if (installation.state !== 'found') {
    const reported = functions.filter(({ problem }) => problem).map(judge);
    return [
      { name: 'Operator', findings: [notFound(evidence), ...reported, ...olderWork(resources)] },
    ];
  }
  const bridge = diagnose('bridge', evidence, []);
  const deployment = installation.workloads.deployments.find(
    (each) => componentOf(each) === 'bridge',
  );
  const leader = deployment ? [await checkLeader(kube, deployment)] : [];
  return [
    { name: 'Bridge', findings: [judge(bridge), ...leader] },
    { name: 'Functions', findings: functions.map(judge) },
    {
      name: 'Versions',
      findings: [judgeVersions([bridge, ...functions]), ...olderWork(resources)],
    },
  ];
}

function notFound({ installation: { state, namespace } }: Evidence): Finding {
  if (state === 'forbidden') {
    return forbidden('Components', `the namespace ${namespace}`);
  }
  const advice =
    'Install the operator, or name its namespace with --operator-namespace. One under `kubectl neutron run` cannot be seen from here.';
  return failed('Components', `none is deployed in the namespace ${namespace}`, advice);
}

function judgeComponent(health: Health, flags: ClusterFlags): Finding {
  const { name, runsAs, version, image, problem } = health;
  if (!problem) {
    return passed(name, `${runsAs}, ${version}, ${image}`);
  }
  const { cause, message, stillServes } = problem;
  const isPassing = cause === 'Starting' && stillServes;
  return {
    name,
    result: isPassing ? 'warning' : 'failed',
    message: stillServes ? `still answers, but: ${message}` : message,
    advice: adviceOn(cause, { name, runsAs, flags }),
  };
}

/** Only the replica that holds the Lease calls the functions. */
async function checkLeader(kube: Kube, bridge: KubeObject): Promise<Finding> {
  const { namespace } = bridge.metadata;
  const name = settingOf(bridge, 'LEASE_NAME') ?? 'neutron-bridge';
  const reading = kube.get({ kind: 'Lease', namespace, name });
  const read = await unlessForbidden(reading.then((lease) => ({ lease })));
  if (!read) {
    return forbidden('leader', `the Lease ${name}`);
  }
  const holder = valueAt(read.lease, 'spec', 'holderIdentity');
  const renewed = Date.parse(String(valueAt(read.lease, 'spec', 'renewTime')));
  if (typeof holder === 'string' && holder && Date.now() - renewed < STALE_LEASE_MS) {
    return passed('leader', `${holder.split('_')[0]} holds the Lease ${name}`);
  }
  return failed(
    'leader',
    `no replica renews the Lease ${name}, so no function is called`,
    "The bridge's log says why.",
  );
}

function judgeVersions(components: Health[]): Finding {
  const deployed = components.filter(({ version }) => version !== undefined);
  const byVersion = Map.groupBy(deployed, ({ version }) => version);
  if (byVersion.size > 1) {
    const groups = [...byVersion].map(
      ([version, alike]) => `${version} (${alike.map(({ name }) => name).join(', ')})`,
    );
    return warning(
      'components',
      `differ: ${groups.join('; ')}`,
      'Finish the upgrade of the operator, or its rollback.',
    );
  }
  const [version] = byVersion.keys();
  return version === VERSION
    ? passed('components', `all are ${VERSION}, as is this plugin`)
    : warning(
        'components',
        `all are ${version}, but this plugin is ${VERSION}`,
        `Use the plugin of ${version}.`,
      );
}

/** A label says what was meant to be deployed. The resources say what has really worked on them. */
function olderWork(resources: KubeObject[]): Finding[] {
  return functionNames.flatMap((name) => {
    const affected = resources
      .filter(({ status }) => baseStatus.safeParse(status).data?.outdatedFunctions?.includes(name))
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    const more = affected.length > 3 ? ` and ${affected.length - 3} more` : '';
    const message = `an older version has worked on ${affected.slice(0, 3).join(', ')}${more}`;
    return affected.length > 0 ? [failed(`work of ${name}`, message, `Upgrade ${name}.`)] : [];
  });
}
