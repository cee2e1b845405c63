// Follows what runs the functions, so that the bridge learns of a new version without calling it.
import { digestOf } from '#shared/api/digest.ts';
import { isRouted, routedRevisions } from '#shared/health/knative.ts';
import { componentOf, isOfRevision, OPERATOR_SELECTOR } from '#shared/health/workloads.ts';
import { type KubeObject, valueAt } from '#shared/kube/object.ts';
import { deploymentFacts } from '#shared/pods/facts.ts';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import { LOCAL } from '../change.ts';
import type { WatchPlan } from './kind-watch.ts';

/** Takes what has become of a function. */
export interface RedeployListener {
  /** This version answers now. The first list reports each function so. */
  redeployed(name: FunctionName, version: string): void;
  /** The same version answers again. */
  recovered(name: FunctionName): void;
}

/** Each identifies the version that answers, and is undefined while that is not settled. */
const versionOf = {
  KnativeService: (service: KubeObject): unknown =>
    isRouted(service) ? routedRevisions(service) : undefined,
  Deployment(deployment: KubeObject): unknown {
    const { available, rolledOut } = deploymentFacts(deployment);
    return available && rolledOut ? valueAt(deployment.spec, 'template') : undefined;
  },
};

/** What is known of one function. */
interface Known {
  /** The version that answers, or last did. */
  version?: string;
  answers?: boolean;
}

function planOf(
  kind: keyof typeof versionOf,
  namespace: string,
  listener: RedeployListener,
): WatchPlan {
  const known = new Map<FunctionName, Known>();
  const see = (object: KubeObject): void => {
    const name = functionNames.find((each) => each === componentOf(object));
    if (!name || isOfRevision(object)) {
      return;
    }
    const before = known.get(name) ?? {};
    const settled = versionOf[kind](object);
    const version = settled ? digestOf([object.metadata.uid, settled]) : undefined;
    known.set(name, { version: version ?? before.version, answers: version !== undefined });
    if (version === undefined) {
      return;
    }
    if (version !== before.version) {
      listener.redeployed(name, version);
    } else if (!before.answers) {
      listener.recovered(name);
    }
  };
  return {
    scope: { cluster: LOCAL, kind, namespace },
    selection: { labelSelector: OPERATOR_SELECTOR },
    optional: true,
    listener: {
      page: (objects) => objects.forEach(see),
      changed: (_, object) => see(object),
    },
  };
}

/** The watches of the functions' Knative Services and Deployments. */
export function redeployPlans(namespace: string, listener: RedeployListener): WatchPlan[] {
  return [planOf('KnativeService', namespace, listener), planOf('Deployment', namespace, listener)];
}
