// Asks the operator for one comparison or audit through an annotation, and waits for the answer.
import { type ConditionType, findCondition } from '#shared/api/conditions.ts';
import { MAX_CHECK_REQUEST, type OvnCheck } from '#shared/api/ovn-status.ts';
import { type NeutronStatus, neutronStatus } from '#shared/api/status.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import type { Cluster } from '../cluster.ts';
import { expectAnswer, follow, getResource, requireActive, statusOf } from '../resource.ts';
import { kubectl } from '../suggest.ts';
import { print, startProgress } from '../terminal/output.ts';

/** What is asked for, and where in the status the operator answers. */
export interface RequestKind {
  noun: string;
  article: 'a' | 'an';
  annotation: string;
  answer: 'ovnCheck' | 'ovnAuditRequest';
  summary: 'drift' | 'ovnAudit';
  condition: ConditionType;
}

/** Makes a request, and resolves with the status that answers it. `timeout` is in seconds. */
export async function ask(
  kind: RequestKind,
  cluster: Cluster,
  name: string,
  timeout: number,
): Promise<NeutronStatus> {
  const neutron = await getResource(cluster, 'Neutron', name);
  requireActive(neutron);
  const request = `${new Date().toISOString()}-${crypto.randomUUID().slice(0, 8)}`;
  const annotations = { [kind.annotation]: request };
  const address = { kind: 'Neutron', namespace: cluster.namespace, name } as const;
  const asked = await cluster.kube.patch(address, {
    metadata: { uid: neutron.metadata.uid, annotations },
  });
  const status = await answerTo(kind, cluster, asked, timeout);
  print([''], process.stderr);
  return status;
}

/**
 * The requests whose answer will do. A later one of someone else's replaces ours, and its answer is
 * as fresh. The answer to the one before ours is not.
 */
class FreshRequests {
  readonly #requests = new Set<string | undefined>();
  readonly #annotation: string;
  readonly #stale: string | undefined;

  constructor(annotation: string, asked: KubeObject, stale: string | undefined) {
    this.#annotation = annotation;
    this.#requests.add(requestOf(asked, annotation));
    this.#stale = stale;
  }

  /** This version's check, if it serves such a request. Throws if none is going to. */
  checkIn(neutron: KubeObject, check: OvnCheck | undefined): OvnCheck | undefined {
    const request = requestOf(neutron, this.#annotation);
    const withdrawn = request === undefined || request === this.#stale;
    if (!withdrawn) {
      this.#requests.add(request);
    }
    const ours = check && this.#requests.has(check.request) ? check : undefined;
    const hasStarted = ours?.phase === 'Running' || ours?.phase === 'Finished';
    if (withdrawn && !hasStarted) {
      throw new Error(
        `something else has reset the annotation ${this.#annotation}, and so withdrawn the request`,
      );
    }
    return ours;
  }
}

/** Waits for the status that answers the request, and tells the user how it is going meanwhile. */
async function answerTo(
  kind: RequestKind,
  cluster: Cluster,
  asked: KubeObject,
  timeout: number,
): Promise<NeutronStatus> {
  const { name } = asked.metadata;
  const before = statusOf(asked, neutronStatus);
  const requests = new FreshRequests(kind.annotation, asked, before[kind.answer]?.request);
  const progress = startProgress();
  progress(`Asked for ${kind.article} ${kind.noun} of Neutron ${cluster.namespace}/${name}`);
  using silence = expectAnswer(progress);

  const judge = (neutron: KubeObject): NeutronStatus | undefined => {
    const status = statusOf(neutron, neutronStatus);
    const ours = requests.checkIn(neutron, status[kind.answer]);
    if (ours?.phase === 'Finished') {
      return status;
    }
    requireActive(neutron);
    requireUsable(neutron, status);
    if (ours) {
      silence[Symbol.dispose]();
      const refusal = ours.phase === 'Waiting' && refusalOf(kind, status, before);
      progress(refusal || ours.message);
    } else if (status[kind.answer]?.phase === 'Running') {
      silence[Symbol.dispose]();
      progress(`Waiting for an earlier ${kind.noun} to end`);
    }
    return undefined;
  };
  const deadline = AbortSignal.timeout(timeout * 1000);
  const answered = await follow(cluster, 'Neutron', asked, judge, deadline);
  if (answered) {
    return answered;
  }
  if (!deadline.aborted) {
    throw new Error(`Neutron "${name}" was deleted`);
  }
  const later = kubectl(cluster.flags, 'neutron', 'status', name);
  throw new Error(
    `no report within ${timeout} s. The request stands; to see what becomes of it:\n${later}`,
  );
}

function requestOf({ metadata }: KubeObject, annotation: string): string | undefined {
  return metadata.annotations?.[annotation]?.slice(0, MAX_CHECK_REQUEST) || undefined;
}

function requireUsable({ metadata }: KubeObject, status: NeutronStatus): void {
  const invalid = status.conditions?.find(
    ({ reason, observedGeneration }) =>
      reason === 'InvalidSpec' && observedGeneration === metadata.generation,
  );
  if (invalid) {
    throw new Error(`the spec of Neutron "${metadata.name}" cannot be used: ${invalid.message}`);
  }
}

/**
 * A Job that the API server refuses shows only in the condition, while no new run has been read.
 */
function refusalOf(
  { condition, summary }: RequestKind,
  status: NeutronStatus,
  before: NeutronStatus,
): string | undefined {
  const { reason = '', message } = findCondition(status, condition) ?? {};
  const changed = message !== findCondition(before, condition)?.message;
  const noNewRun = status[summary]?.job === before[summary]?.job;
  return reason.endsWith('Inconclusive') && changed && noNewRun ? message : undefined;
}
