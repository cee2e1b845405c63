// Puts what the user adds into a pod: volumes, variables, labels, annotations and pull Secrets.
import type { V1Container, V1PodTemplateSpec } from '@kubernetes/client-node';
import { sha256 } from '../api/digest.ts';
import type { PodExtras } from '../api/spec/pod-extras.ts';
import type { Revision } from '../api/status.ts';
import type { Wire } from '../kube/object.ts';
import { unlessEmpty } from './unless-empty.ts';

/** The names of the operator's own volumes, in any pod. */
const OWN_VOLUMES = [
  'config',
  'config-secrets',
  'ovn-tls',
  'state',
  'tmp',
  'db-tls',
  'rabbitmq-ca',
  'keystone-ca',
  'nova-metadata-ca',
  'policy',
  'run-ovs',
  'run-netns',
  'ovn-job-input',
];

export type UserVolumes = Required<Pick<Revision, 'volumes' | 'volumeMounts'>>;

/** The user's volumes and mounts. A volume keeps its name, unless one of ours has it. */
export function userVolumes({ extraVolumes = [], extraVolumeMounts = [] }: PodExtras): UserVolumes {
  const renamed = <Named extends { name: string }>(each: Named): Named =>
    OWN_VOLUMES.includes(each.name)
      ? { ...each, name: `${each.name}-${sha256(each.name).slice(0, 8)}` }
      : each;
  return { volumes: extraVolumes.map(renamed), volumeMounts: extraVolumeMounts.map(renamed) };
}

/** A template with all else that the user adds. Where both set something, the template wins. */
export function withExtras(
  { metadata, spec }: Wire<V1PodTemplateSpec>,
  extras: PodExtras,
): Wire<V1PodTemplateSpec> {
  return {
    metadata: {
      labels: { ...extras.podLabels, ...metadata?.labels },
      annotations: extras.podAnnotations
        ? { ...extras.podAnnotations, ...metadata?.annotations }
        : metadata?.annotations,
    },
    spec: spec && {
      ...spec,
      containers: spec.containers.map((each) => withVariables(each, extras)),
      imagePullSecrets: unlessEmpty(lastOfEachName(extras.imagePullSecrets)),
    },
  };
}

function withVariables(container: Wire<V1Container>, { extraEnv }: PodExtras): Wire<V1Container> {
  const { env = [] } = container;
  const added = lastOfEachName(extraEnv)
    .filter(({ name }) => !env.some((own) => own.name === name))
    // The API server stores no empty value, and we would apply it again and again.
    .map((variable) => ({ ...variable, value: variable.value || undefined }));
  return { ...container, env: [...env, ...added] };
}

/** A server-side apply refuses a list that has a name twice. */
function lastOfEachName<Named extends { name: string }>(list: Named[] = []): Named[] {
  return [...new Map(list.map((each) => [each.name, each])).values()];
}
