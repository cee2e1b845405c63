import { createHash } from 'node:crypto';
import { globSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../host/command.ts';
import { configFolder } from '../host/folders.ts';
import { buildArchive } from '../images/buildah.ts';
import { images } from '../images/catalog.ts';
import { kubectl } from '../node/kubectl.ts';
import { importImage } from '../node/runtime.ts';
import { note, OPERATOR_NAMESPACE } from '../user/cluster.ts';

const root = join(import.meta.dirname, '../../..');

/**
 * Builds an image from the project's Dockerfile: that of one function, or else the one that holds
 * every component. Its tag follows the bundles, so nothing rolls unless they have changed.
 */
async function provideImage(only?: string): Promise<string> {
  const digest = createHash('sha256');
  for (const file of globSync(join(root, 'dist/**/*.cjs')).toSorted()) {
    digest.update(readFileSync(file));
  }
  const image = `dev.local/neutron-${only ?? 'functions'}:${digest.digest('hex').slice(0, 12)}`;
  if ((await run('ctr', ['--namespace=k8s.io', 'images', 'list', '--quiet'])).includes(image)) {
    return image;
  }
  const archive = join(configFolder, 'operator.tar');
  const bundle = only ? [`--build-arg=BUNDLE=functions/${only}`] : [];
  await buildArchive(
    image,
    [`--build-arg=BASE_IMAGE=${images.node.image}`, ...bundle, root],
    archive,
  );
  await importImage(archive);
  rmSync(archive);
  return image;
}

async function hasKnative(): Promise<boolean> {
  return (await kubectl(['api-versions'])).includes('serving.knative.dev/v1');
}

/** The installation that fits this cluster. */
export async function manifests(...flags: string[]): Promise<string> {
  return kubectl([
    'neutron',
    'manifests',
    ...((await hasKnative()) ? [] : ['--no-knative']),
    ...flags,
  ]);
}

/** Runs our image under the shipped accounts, with recording on. */
export function deploy(): Promise<void> {
  return install();
}

/** The same, but `ovn-audit` has an image of its own, and the functions demand a token. */
export async function deployWithOptions(): Promise<void> {
  await install(`--image=ovn-audit=${await provideImage('ovn-audit')}`, '--require-token');
}

async function install(...options: string[]): Promise<void> {
  const flags = ['--set=RECORD=true', `--image=${await provideImage()}`, ...options];
  await kubectl(
    ['apply', '--server-side', '--force-conflicts', '--filename=-'],
    await manifests(...flags),
  );
  const inOperator = [`--namespace=${OPERATOR_NAMESPACE}`, '--timeout=10m'];
  const knative = await hasKnative();
  if (knative) {
    await kubectl([
      'wait',
      '--for=condition=Ready',
      'services.serving.knative.dev',
      '--all',
      ...inOperator,
    ]);
  }
  await kubectl([
    'rollout',
    'status',
    knative ? 'deployment/neutron-bridge' : 'deployment',
    ...inOperator,
  ]);
  note(`The functions run as ${knative ? 'Knative Services' : 'plain Deployments'}`);
}
