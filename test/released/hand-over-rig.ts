import { join } from 'node:path';
import { messageOf } from '#shared/kube/errors.ts';
import { type Behaviour, type Cluster, type Script, waitFor } from '../cluster/index.ts';
import { type Program, startProgram } from '../cluster/programs.ts';
import type { Site } from '../harness/index.ts';

const POLICY = 'refuse-events';

/** Applies the CRDs and admission policies of a built release. */
export async function installRelease(cluster: Cluster, build: string): Promise<void> {
  await cluster.kubectl('apply', '--server-side', '-k', join(build, 'knative/crds'));
  await cluster.kubectl('apply', '--server-side', '-k', join(build, 'knative/admission'));
  await cluster.kubectl('wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all');
}

/** Runs a built release's bridge and functions. `stop()` kills them with SIGKILL. */
export function runRelease(cluster: Cluster, build: string): Program {
  const args = [join(build, 'dist/kubectl-neutron.cjs'), 'run'];
  const env = { KUBECONFIG: cluster.kubeconfig, XDG_CACHE_HOME: cluster.handle.folder };
  const options = { path: process.execPath, env };
  return startProgram('released', args, cluster.handle.folder, options);
}

/** An event that the API server is to refuse, so that it stays in `status.pendingEvents`. */
export interface RefusedEvent {
  namespace: string;
  reason: string;
}

/** Has the API server refuse these events until `allowEvents`. */
export async function refuseEvents(
  cluster: Cluster,
  events: [RefusedEvent, ...RefusedEvent[]],
): Promise<void> {
  const refused = JSON.stringify(events.map(({ namespace, reason }) => `${namespace}/${reason}`));
  const head = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: POLICY } };
  const rule = {
    apiGroups: [''],
    apiVersions: ['v1'],
    operations: ['CREATE'],
    resources: ['events'],
  };
  const policy = {
    matchConstraints: { resourceRules: [rule] },
    validations: [
      { expression: `!(request.namespace + '/' + object.?reason.orValue('') in ${refused})` },
    ],
  };
  const items = [
    { ...head, kind: 'ValidatingAdmissionPolicy', spec: policy },
    {
      ...head,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: POLICY, validationActions: ['Deny'] },
    },
  ];
  await cluster.kubectlWithInput(
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    'create',
    '-f',
    '-',
  );
  await waitFor('the events to be refused', () => isRefused(cluster, events[0]));
}

/** Ends `refuseEvents`. The API server takes a moment to notice. */
export async function allowEvents(cluster: Cluster): Promise<void> {
  await cluster.kubectl('delete', 'validatingadmissionpolicybinding', POLICY);
}

async function isRefused({ kube }: Cluster, { namespace, reason }: RefusedEvent): Promise<boolean> {
  const path = `/api/v1/namespaces/${namespace}/events`;
  const body = { metadata: { name: 'probe' }, involvedObject: { namespace }, reason };
  try {
    await kube.json({ method: 'POST', path, query: { dryRun: 'All' }, body });
    return false;
  } catch (error) {
    return messageOf(error).includes(POLICY);
  }
}

/** Scripts a site's migration pods, and remembers each one that was ever started. */
export class Migrations {
  readonly #site: Site;
  readonly #stepOfPod = new Map<string, string>();

  constructor(site: Site) {
    this.#site = site;
    this.play({});
  }

  /** The step of each pod so far, in order. */
  get started(): string[] {
    return [...this.#stepOfPod.values()];
  }

  /** Sets how the pods of each step behave, running ones included. Others succeed. */
  play(cast: Record<string, Behaviour>): void {
    const script: Script = ({ name, container }) => {
      if (container.startsWith('db-')) {
        this.#stepOfPod.set(name, container);
      }
      return cast[container];
    };
    this.#site.script(script);
  }
}
