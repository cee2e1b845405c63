import { messageOf } from '#shared/kube/errors.ts';
import { COMMIT, VERSION } from '#shared/version.ts';
import { withCluster } from '../cluster.ts';
import type { ClusterFlags, OutputFlags } from '../flags.ts';
import { sections, table } from '../terminal/layout.ts';
import { print, serialise } from '../terminal/output.ts';
import { clean } from '../terminal/text.ts';
import { type InstalledComponent, installedComponents } from './installed.ts';

/** The flags of `version`. */
export interface VersionFlags extends ClusterFlags, OutputFlags {
  client?: boolean;
}

/** The operator's components, or why they are not known. */
interface OperatorVersions {
  components?: InstalledComponent[];
  error?: string;
}

const TIMEOUT_MS = 15_000;

/**
 * Prints the versions. A cluster that does not answer is no failure: the plugin's is still known.
 */
export async function showVersion(flags: VersionFlags): Promise<void> {
  const operator = flags.client ? {} : await operatorVersions(flags);
  if (flags.output) {
    const plugin = { version: VERSION, commit: COMMIT };
    print([await serialise({ plugin, ...operator }, flags.output)]);
    return;
  }
  const byNamespace = Map.groupBy(operator.components ?? [], ({ namespace }) => namespace);
  const operators = [...byNamespace].map(([namespace, found]) => operatorLines(namespace, found));
  print(sections([`Plugin: ${VERSION} (commit ${COMMIT})`], ...operators));
  print(notes(operator, flags).map(clean), process.stderr);
}

async function operatorVersions(flags: ClusterFlags): Promise<OperatorVersions> {
  try {
    const components = await withCluster(flags, ({ kube }) =>
      installedComponents(
        kube.until(new AbortController().signal, TIMEOUT_MS),
        flags.namespace || undefined,
      ),
    );
    return { components };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

function operatorLines(namespace: string, components: InstalledComponent[]): string[] {
  const rows = components.map(({ name, version, image, rolledOut }) =>
    [name, version, image, rolledOut ? '' : '(not rolled out yet)'].map(clean),
  );
  return [
    `Operator in ${clean(namespace)}:`,
    ...table([['COMPONENT', 'VERSION', 'IMAGE'], ...rows]),
  ];
}

function notes({ components, error }: OperatorVersions, { namespace }: ClusterFlags): string[] {
  if (error !== undefined) {
    return [`note: the operator's version is unknown: ${error}`];
  }
  if (components?.length === 0) {
    const place = namespace ? `the namespace ${namespace}` : 'this cluster';
    return [`note: no operator was found in ${place}; -n names the operator's own namespace`];
  }
  const others = new Set(components?.map(({ version }) => version));
  others.delete(VERSION);
  return others.size === 0
    ? []
    : [
        `note: the plugin is ${VERSION}, and components are at ${[...others].join(' and ')}; \`plan\` previews only what ${VERSION} does`,
      ];
}
