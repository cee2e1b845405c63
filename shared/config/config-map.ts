import { mapHash, sha256 } from '../api/digest.ts';
import { type App, childNames, labelKeys, selectorLabels } from '../api/names.ts';
import type { KindName } from '../kube/kinds.ts';
import { isRecord, type KubeObject } from '../kube/object.ts';
import type { Write } from '../runtime/plan.ts';
import type { Reader } from '../runtime/reader.ts';

/** How many ConfigMaps stay beside the current one, for a rollback by hand. */
const HISTORY = 3;

/** An app's ConfigMaps, newest first, and those among them that something still names. */
export interface ConfigMapFacts {
  names: string[];
  inUse: string[];
}

/** A label holds 63 characters, and an agent's name alone may have as many. */
function baseLabel(name: string): Record<string, string> {
  const base = childNames.configBase(name);
  return { [labelKeys.configBase]: base.length > 63 ? `${base.slice(0, 54)}-${sha256(base).slice(0, 8)}` : base };
}

/** The name for these files. Other files get another name, so that pods roll. */
export function configMapName(name: string, files: Record<string, string>): string {
  return `${childNames.configBase(name)}-${mapHash(files).slice(0, 8)}`;
}

/** Lists the ConfigMaps, and only if there are enough to prune, the objects of `users` that could name one. */
export async function observeConfigMaps(reader: Reader, app: App, users: KindName[]): Promise<ConfigMapFacts> {
  const listed = await reader.listMetadata('ConfigMap', baseLabel(app.name));
  const names = listed
    .filter((object) => reader.ownership(object) !== 'foreign')
    .sort(newestFirst)
    .map(({ metadata }) => metadata.name);
  if (names.length <= HISTORY + 1) return { names, inUse: [] };
  const objects = (await Promise.all(users.map((kind) => reader.list(kind, selectorLabels(app))))).flat();
  const named = new Set(objects.filter((object) => !hasEnded(object)).flatMap(({ spec }) => configMapsIn(spec)));
  return { names, inUse: names.filter((name) => named.has(name)) };
}

/** Applies the ConfigMap with these files; once it exists, deletes the old ones that nothing names or `keep` lists. */
export function configMapWrites(
  name: string,
  files: Record<string, string>,
  live: ConfigMapFacts,
  keep: (string | undefined)[] = [],
): Write[] {
  const current = configMapName(name, files);
  const old = live.names.includes(current) ? live.names.filter((each) => each !== current).slice(HISTORY) : [];
  const unused = old.filter((each) => !live.inUse.includes(each) && !keep.includes(each));
  const body = { metadata: { labels: baseLabel(name) }, immutable: true, data: files };
  return [
    { op: 'apply', kind: 'ConfigMap', name: current, body },
    ...unused.map((each): Write => ({ op: 'delete', kind: 'ConfigMap', name: each })),
  ];
}

/** Times have whole seconds, so the resourceVersion breaks ties. */
function newestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return (
    Date.parse(b.creationTimestamp) - Date.parse(a.creationTimestamp) ||
    Number(b.resourceVersion) - Number(a.resourceVersion)
  );
}

/** A finished Job or pod. */
function hasEnded({ status }: KubeObject): boolean {
  if (!isRecord(status)) return false;
  const conditions: unknown[] = Array.isArray(status.conditions) ? status.conditions : [];
  const final = conditions.some(
    (each) => isRecord(each) && each.status === 'True' && (each.type === 'Complete' || each.type === 'Failed'),
  );
  return final || status.phase === 'Succeeded' || status.phase === 'Failed';
}

/** The ConfigMap volumes of a pod spec, at whatever depth the kind keeps it. */
function configMapsIn(node: unknown): unknown[] {
  if (Array.isArray(node)) return node.flatMap(configMapsIn);
  if (!isRecord(node)) return [];
  return isRecord(node.configMap) ? [node.configMap.name] : Object.values(node).flatMap(configMapsIn);
}
