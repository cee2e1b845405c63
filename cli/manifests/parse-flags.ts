import { DNS_LABEL } from '#shared/api/names.ts';
import type { Parts } from '../../knative/source/index.ts';
import {
  type Component,
  components,
  defaultInstallation,
  type Installation,
} from '../../knative/source/installation.ts';
import { checkSettings, effectiveSettings } from '../../knative/source/settings.ts';

/** The flags of `manifests`, as they were given. */
export interface ManifestFlags {
  namespace?: string;
  image?: string[];
  pullPolicy?: string;
  pullSecret?: string[];
  only?: string[];
  watch?: string[];
  set?: string[];
  knativeNamespace?: string[];
  monitoring?: boolean;
  planRole?: boolean;
  runbookUrl?: string;
  targetRole?: boolean;
  knative: boolean;
  crds: boolean;
  namespaces: boolean;
}

/** A flag may be repeated, or list its values with commas. */
function listed(values: string[]): string[] {
  return [...new Set(values.flatMap((value) => value.split(',')).map((value) => value.trim()))];
}

function namespaceName(source: string, name: string): string {
  if (!DNS_LABEL.test(name)) {
    throw new Error(`${source}: "${name}" is not the name of a namespace`);
  }
  return name;
}

function componentNamed(flag: string, name: string): Component {
  const component = components.find((each) => each === name);
  if (!component) {
    throw new Error(`${flag}: there is no "${name}"; choose from ${components.join(', ')}`);
  }
  return component;
}

function settingsOf(assignments: string[]): Record<string, string> {
  const entries = assignments.map((assignment): [string, string] => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (!name) {
      throw new Error(`--set: expected NAME=VALUE, got "${assignment}"`);
    }
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** One `--image`. Without a name, it is for every component. */
function parseImage(value: string): { name?: string; reference: string } {
  const [, name, reference = ''] = /^(?:([^=]+)=)?([\w{][\w.:/@{}-]*)$/.exec(value) ?? [];
  // Only a reference for every component may hold {name}, and none may hold other braces.
  const literal = name ? reference : reference.replaceAll('{name}', '');
  if (!reference || /[{}]/.test(literal)) {
    throw new Error(`--image: "${value}" is not an image reference`);
  }
  return { name, reference };
}

function imagesOf(values: string[]): Pick<Installation, 'image' | 'images'> {
  let { image } = defaultInstallation;
  const images: Installation['images'] = {};
  for (const value of values) {
    const { name, reference } = parseImage(value);
    if (name) {
      images[componentNamed('--image', name)] = reference;
    } else {
      image = reference;
    }
  }
  return { image, images };
}

function partsOf({ only, namespaces, crds, monitoring = false }: ManifestFlags): Parts {
  if (!only) {
    return { namespaces, crds, components, monitoring };
  }
  const chosen = listed(only).map((name) => componentNamed('--only', name));
  return {
    namespaces: false,
    crds: false,
    components: chosen,
    // Monitoring goes with the bridge, so that removing a function leaves it.
    monitoring: monitoring && chosen.includes('bridge'),
  };
}

function runbookBaseOf({ runbookUrl, monitoring }: ManifestFlags): string {
  if (runbookUrl === undefined) {
    return defaultInstallation.runbookBase;
  }
  if (!monitoring) {
    throw new Error('--runbook-url: it is for the alerts, so add --monitoring');
  }
  const url = /^https?:\/\//i.test(runbookUrl) ? URL.parse(runbookUrl) : null;
  if (!url || url.href !== url.origin + url.pathname) {
    throw new Error('--runbook-url: expected an http or https address with no user, "?" or "#"');
  }
  // The address of the page itself means the same.
  const root = url.pathname.replace(/(\/docs\/runbook\.md|\/)$/, '');
  return `${url.origin}${root}/`;
}

function installationOf(flags: ManifestFlags): Installation {
  const {
    namespace = defaultInstallation.namespace,
    knativeNamespace = defaultInstallation.knativeNamespaces,
  } = flags;
  return {
    namespace: namespaceName('--namespace', namespace),
    ...imagesOf(flags.image ?? []),
    pullPolicy: flags.pullPolicy,
    pullSecrets: listed(flags.pullSecret ?? []),
    watched: listed(flags.watch ?? []).map((name) => namespaceName('--watch', name)),
    knative: flags.knative,
    knativeNamespaces: listed(knativeNamespace).map((name) =>
      namespaceName('--knative-namespace', name),
    ),
    settings: settingsOf(flags.set ?? []),
    runbookBase: runbookBaseOf(flags),
  };
}

/** Checks the flags, and names the one that is wrong. */
export function parseFlags(flags: ManifestFlags): { installation: Installation; parts: Parts } {
  const parts = partsOf(flags);
  const installation = installationOf(flags);
  checkSettings(installation);
  const { clustersNamespace } = effectiveSettings(installation);
  if (clustersNamespace) {
    namespaceName('CLUSTERS_NAMESPACE', clustersNamespace);
  }
  return { installation, parts };
}
