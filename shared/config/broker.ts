import * as z from 'zod';
import { verdict } from '../api/conditions.ts';
import { childNames } from '../api/names.ts';
import type { Messaging } from '../api/spec/common.ts';
import { secretValue, valueAt } from '../kube/object.ts';
import { secretKeys } from '../pods/container.ts';
import type { Handle, Recipe, Step } from '../runtime/plan.ts';
import type { Reader } from '../runtime/reader.ts';
import { keyOf, missingSecret } from './secrets.ts';

const DEFAULT_PORT = 5672;

/** How the broker's URL is made and which ports it names, or what is missing for that. */
export type Broker = { url: Recipe; ports: number[]; problem?: never } | { problem: string };

const secretReference = z.object({ name: z.string().min(1), namespace: z.string().optional() });

/** Resolves a managed or a brownfield broker. */
export async function observeBroker({ clusterRef, secretRef, tls }: Messaging, reader: Reader): Promise<Broker> {
  const [problem, broker] = await Promise.all([
    missingSecret(reader, keyOf(secretRef), keyOf(tls?.caBundleSecretRef)),
    secretRef ? brownfield(secretRef, reader) : managed(clusterRef?.name ?? '', reader),
  ]);
  return problem ? { problem } : broker;
}

async function brownfield({ name, key }: { name: string; key: string }, reader: Reader): Promise<Broker> {
  const url = secretValue(await reader.get('Secret', name), key)?.toString() ?? '';
  if (!url.startsWith('rabbit://')) return { problem: `key "${key}" of Secret ${name} is not a rabbit:// URL` };
  return { url: [{ secret: name, key, encode: 'oslo' }], ports: brokerPorts(url) };
}

/** The distinct ports of a transport URL, which may list several hosts, each with its own credentials. */
export function brokerPorts(url: string): number[] {
  const authority = url.trim().slice('rabbit://'.length).split(/[/?]/)[0] ?? '';
  const ports = authority.split(',').map((host) => Number(/:(\d{1,5})$/.exec(host)?.[1] ?? DEFAULT_PORT));
  return [...new Set(ports)].filter((port) => port >= 1 && port <= 65535);
}

async function managed(name: string, reader: Reader): Promise<Broker> {
  const cluster = await reader.get('RabbitmqCluster', name);
  if (!cluster) return { problem: `RabbitmqCluster "${name}" does not exist` };
  const ref = secretReference.safeParse(valueAt(cluster, 'status', 'defaultUser', 'secretReference')).data;
  if (!ref) return { problem: `RabbitmqCluster "${name}" has not published its default user's Secret` };
  const place = { ...reader.home, namespace: ref.namespace || reader.home.namespace };
  const secret = await reader.get('Secret', ref.name, place);
  const absent = ['username', 'password', 'host', 'port'].find((key) => !secretValue(secret, key)?.length);
  const where = `Secret ${place.namespace}/${ref.name}`;
  if (absent) return { problem: secret ? `${where} has no value for "${absent}"` : `${where} does not exist` };
  const port = Number(secretValue(secret, 'port')?.toString());
  if (!Number.isInteger(port) || port < 1 || port > 65535) return { problem: `"port" of ${where} is not a port` };
  const part = (key: string, encode: Handle['encode']): Handle => ({ secret: ref.name, key, place, encode });
  const credentials = [part('username', 'broker-url'), ':', part('password', 'broker-url')];
  return { url: ['rabbit://', ...credentials, '@', part('host', 'oslo'), `:${port}/`], ports: [port] };
}

/** Writes the Secret with the broker's URL, once there is one. */
export function transportStep(name: string, broker: Broker): Step {
  const secret = { op: 'secret', kind: 'Secret', name: childNames.transport(name) } as const;
  return {
    name: 'TransportURLSecret',
    writes: broker.problem === undefined ? [{ ...secret, data: { [secretKeys.transport]: broker.url } }] : [],
    onError: verdict('SecretsReady', 'ApplyError', "Cannot write the broker's Secret"),
  };
}
