/**
 * Lets a site's simulated node really run the pods of our own program. The bundle runs as a process
 * with the pod's command, variables and volumes. Its volumes are written below a scratch folder,
 * and each mount path is rewritten to that wherever it appears.
 */
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { valueAt } from '#shared/kube/object.ts';
import { PROGRAM_PATH } from '#shared/ovn/job/protocol.ts';
import { buildBundles } from '../../scripts/build/bundles.ts';
import { type Behaviour, fail, keepRunning, type Pod } from '../cluster/index.ts';
import { scratchFolder } from '../cluster/programs.ts';
import { taskOf } from './audited-site.ts';
import type { Site } from './index.ts';

const folder = join(import.meta.dirname, '../../node_modules/.cache/ovn-job');
await buildBundles(['ovn-job'], folder);

/** The bundle, built anew for each file of tests. */
export const PROGRAM = join(folder, 'ovn-job.cjs');

const items = z.array(z.object({ key: z.string(), path: z.string() })).optional();
const volume = z.object({
  name: z.string(),
  configMap: z.object({ name: z.string() }).optional(),
  secret: z.object({ secretName: z.string(), items }).optional(),
  projected: z
    .object({ sources: z.array(z.object({ secret: z.object({ name: z.string(), items }) })) })
    .optional(),
});
const container = z.object({
  env: z.array(
    z.object({
      name: z.string(),
      valueFrom: z.object({ secretKeyRef: z.object({ name: z.string(), key: z.string() }) }),
    }),
  ),
  volumeMounts: z.array(z.object({ name: z.string(), mountPath: z.string() })),
});
const podSpec = z.object({ containers: z.tuple([container]), volumes: z.array(volume) });
const strings = z.record(z.string(), z.string());

type Files = [path: string, content: string][];

async function dataOf(site: Site, kind: 'ConfigMap' | 'Secret', name: string): Promise<Files> {
  const entries = Object.entries(strings.parse(valueAt(await site.exists(kind, name), 'data')));
  return entries.map(([key, value]) => [
    key,
    kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value,
  ]);
}

async function filesOf(
  site: Site,
  { configMap, secret, projected }: z.output<typeof volume>,
): Promise<Files> {
  if (configMap) {
    return dataOf(site, 'ConfigMap', configMap.name);
  }
  const secrets = secret
    ? [{ ...secret, name: secret.secretName }]
    : (projected?.sources ?? []).map((each) => each.secret);
  const files = secrets.map(async ({ name, items: chosen }): Promise<Files> => {
    const data = new Map(await dataOf(site, 'Secret', name));
    return chosen?.map(({ key, path }) => [path, data.get(key) ?? '']) ?? [...data];
  });
  return (await Promise.all(files)).flat();
}

async function run(site: Site, pod: Pod, root: string): Promise<Behaviour> {
  const { containers, volumes } = podSpec.parse(pod.object.spec);
  const [{ env: variables, volumeMounts }] = containers;
  const mountPaths = new RegExp(volumeMounts.map(({ mountPath }) => mountPath).join('|'), 'g');
  const rooted = (text: string): string => text.replaceAll(mountPaths, (path) => root + path);

  for (const { name, mountPath } of volumeMounts) {
    const files = await filesOf(site, volume.parse(volumes.find((each) => each.name === name)));
    for (const [path, content] of files) {
      const target = join(root, mountPath, path);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, rooted(content));
    }
  }
  const env: NodeJS.ProcessEnv = {};
  for (const {
    name,
    valueFrom: { secretKeyRef },
  } of variables) {
    env[name] = rooted((await site.secret(secretKeyRef.name, secretKeyRef.key)) ?? '');
  }
  const args = pod.command.slice(1).map((word) => (word === PROGRAM_PATH ? PROGRAM : rooted(word)));
  return new Promise((resolve) => {
    execFile(process.execPath, args, { env, maxBuffer: Infinity }, (error, stdout, stderr) =>
      resolve({ state: 'exited', exitCode: error ? 1 : 0, log: stderr + stdout }),
    );
  });
}

/** From now on the program's pods really run. Returns their logs, as they end. */
export function runProgramPods(site: Site): string[] {
  const behaviours = new Map<string, Behaviour>();
  const logs: string[] = [];
  const start = async (pod: Pod): Promise<void> => {
    const scratch = scratchFolder();
    const end = await run(site, pod, scratch.path).catch((error: unknown) =>
      fail(1, String(error)),
    );
    await scratch.remove();
    logs.push(typeof end.log === 'string' ? end.log : '');
    behaviours.set(pod.name, end);
    site.script(script);
  };
  const script = (pod: Pod): Behaviour | undefined => {
    if (taskOf(pod) && !behaviours.has(pod.name)) {
      behaviours.set(pod.name, keepRunning());
      void start(pod);
    }
    return behaviours.get(pod.name);
  };
  site.script(script);
  return logs;
}
