import type { AppKind } from '#shared/api/names.ts';
import { kinds } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { checkExit } from '../exit-codes.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { screenOf } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { checkApi, checkUnused } from './api.ts';
import { checkComponents } from './components.ts';
import { gatherEvidence, usesKnative } from './diagnosis.ts';
import { type Section, verdictOf } from './finding.ts';
import { listWidely, readKnative, readNotices } from './installation.ts';
import { checkNeighbours } from './neighbours.ts';
import { checkKnative, checkKubernetes, checkRights, isServed } from './platform.ts';
import { renderSections } from './render.ts';

/** The flags of `check`. */
export interface CheckFlags extends ClusterFlags, OutputFlags {
  pre?: boolean;
  knative: boolean;
  operatorNamespace?: string;
}

/** Runs the checks, prints them, and sets the exit code. */
export async function check(flags: CheckFlags): Promise<void> {
  const examine = flags.pre ? beforeInstalling : ofInstallation;
  const sections = await withCluster(flags, (cluster) => examine(cluster, flags));
  const verdict = verdictOf(sections);
  if (flags.output) {
    print([await serialise({ verdict, sections }, flags.output)]);
  } else {
    print(renderSections(sections, screenOf(process.stdout)));
  }
  process.exitCode = checkExit[verdict];
}

async function beforeInstalling({ kube }: Cluster, { knative }: CheckFlags): Promise<Section[]> {
  const findings = [
    await checkKubernetes(kube, knative),
    await checkRights(kube),
    await checkUnused(kube),
  ];
  if (knative) {
    findings.push(...(await checkKnative(kube, await readKnative(kube))));
  }
  return [
    { name: 'Cluster', findings },
    { name: 'Neighbours', findings: await checkNeighbours(kube, []) },
  ];
}

async function ofInstallation(cluster: Cluster, flags: CheckFlags): Promise<Section[]> {
  const { kube, namespace } = cluster;
  const evidence = await gatherEvidence(kube, namespace, flags.operatorNamespace);
  const knative = usesKnative(evidence.installation);
  const findings = [await checkKubernetes(kube, knative)];
  if (knative) {
    findings.push(...(await checkKnative(kube, evidence.knative)));
  }
  const notices = (await readNotices(kube)) ?? (await readNotices(kube, namespace)) ?? [];
  const resources = [
    ...(await listResources(cluster, 'Neutron')),
    ...(await listResources(cluster, 'NeutronMetadataAgent')),
  ];
  // The Events of a deleted resource stay for an hour.
  const uids = new Set(resources.map(({ metadata }) => metadata.uid));
  const served = { resources, notices: notices.filter(({ uid }) => uids.has(uid)) };
  return [
    { name: 'Cluster', findings },
    ...(await checkApi(kube)),
    ...(await checkComponents(cluster, evidence, served)),
    { name: 'Neighbours', findings: await checkNeighbours(kube, resources) },
  ];
}

/** A missing CRD has a finding of its own. */
async function listResources({ kube, namespace }: Cluster, kind: AppKind): Promise<KubeObject[]> {
  if (!(await isServed(kube, kinds[kind]))) {
    return [];
  }
  return (await listWidely(kube, { kind }, namespace)) ?? [];
}
