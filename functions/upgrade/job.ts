import type { V1JobSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import { digestOf } from '#shared/api/digest.ts';
import { annotationKeys, appLabels, childNames, labelKeys, type MigrationStep } from '#shared/api/names.ts';
import { resourceDefaults } from '#shared/api/spec/resources.ts';
import type { Revision } from '#shared/api/status.ts';
import type { Wire } from '#shared/kube/object.ts';
import { CONFIG_FLAGS, credentialEnv, mountsOf, secretEnv } from '#shared/pods/container.ts';
import { addressDigest, databaseAddress, isConnected } from '#shared/pods/database.ts';
import { jobPod } from '#shared/pods/job-pod.ts';
import type { Write } from '#shared/runtime/plan.ts';
import type { Neutron } from '#shared/runtime/shapes.ts';

/** Neutron has no data migration between expand and contract; `current` proves the image, config and database. */
const manageArguments: Record<MigrationStep, string[]> = {
  'db-sync': ['upgrade', 'head'],
  'db-expand': ['upgrade', '--expand'],
  'db-migrate': ['current'],
  'db-contract': ['upgrade', '--contract'],
};

/** One migration step for one revision. A Job stands for it only if it has the same fingerprint. */
export interface Work {
  step: MigrationStep;
  revision: Revision;
  fingerprint: string;
}

/** The work of a step. Credentials are no part of its fingerprint: rotating them migrates nothing. */
export function workOf(neutron: Neutron, step: MigrationStep, revision: Revision): Work {
  return { step, revision, fingerprint: digestOf([podOf(neutron, step, revision, true), revision.database]) };
}

/** Selects a Neutron's migration Jobs, and none of its many sync runs. */
export const migrationLabel = ({ name }: Neutron): Record<string, string> => ({ [labelKeys.migrationOf]: name });

/** Creates the Job suspended. No resourceVersion guards a create, so it may start only once its uid is stored. */
export function createJob(neutron: Neutron, { step, revision, fingerprint }: Work): Write {
  const template = podOf(neutron, step, revision, isConnected(neutron.status, revision.database));
  // By default an evicted pod is replaced while it still runs, and two migrations would overlap.
  const spec: Wire<V1JobSpec> = { suspend: true, backoffLimit: 4, podReplacementPolicy: 'Failed', template };
  const labels = { ...appLabels({ kind: 'Neutron', name: neutron.name }, step), ...migrationLabel(neutron) };
  const metadata = { labels, annotations: { [annotationKeys.podSpecHash]: fingerprint } };
  return { op: 'create', kind: 'Job', name: childNames.job(neutron.name, step), body: { metadata, spec } };
}

function podOf(neutron: Neutron, step: MigrationStep, revision: Revision, connected: boolean): Wire<V1PodTemplateSpec> {
  const { name } = neutron;
  const next = addressDigest(databaseAddress(revision.database));
  // Until a new database is migrated, the pods' Secret stays on the old one, and the Job reads a second.
  const env = credentialEnv(name, {}).map((variable) =>
    variable.name === 'OS_DATABASE__CONNECTION' && !connected
      ? secretEnv(variable.name, childNames.nextConnection(name), next)
      : variable,
  );
  return jobPod(neutron, revision, {
    name: step,
    command: ['neutron-db-manage', ...CONFIG_FLAGS, ...manageArguments[step]],
    env,
    mounts: mountsOf(name, revision).filter(({ mount }) => !['state', 'rabbitmq-ca'].includes(mount.name)),
    defaults: resourceDefaults.migration,
  });
}
