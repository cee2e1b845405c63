import { DNS_LABEL } from '#shared/api/names.ts';
import { installationFrom, partsFrom } from '../../knative/source/from-values.ts';
import type { Parts } from '../../knative/source/index.ts';
import {
  type Component,
  components,
  defaultInstallation,
  type Installation,
  runbookBaseOf,
} from '../../knative/source/installation.ts';
import { checkSettings, effectiveSettings } from '../../knative/source/settings.ts';
import type { Values } from '../../knative/source/values.ts';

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
  requireToken?: boolean;
  runbookUrl?: string;
  targetRole?: boolean;
  values?: string;
  knative: boolean;
  crds: boolean;
  namespaces: boolean;
}

const defaultParts: Parts = { namespaces: true, crds: true, components, monitoring: false };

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

function settingsOf(assignments: string[] = []): Record<string, string> {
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

function imagesOf(values: string[], base: Installation): Pick<Installation, 'image' | 'images'> {
  let { image } = base;
  const images = { ...base.images };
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

function partsOf(flags: ManifestFlags, values?: Values): Parts {
  const base = values ? partsFrom(values) : defaultParts;
  const parts = {
    ...base,
    namespaces: base.namespaces && flags.namespaces,
    crds: base.crds && flags.crds,
    monitoring: flags.monitoring ?? base.monitoring,
  };
  const only = flags.only ? listed(flags.only) : [...new Set(values?.only)];
  if (only.length === 0) {
    return parts;
  }
  const chosen = only.map((name) => componentNamed('--only', name));
  return {
    namespaces: false,
    crds: false,
    components: chosen,
    // Monitoring and the account for previews go with the bridge, so that removing a function
    // leaves them.
    monitoring: parts.monitoring && chosen.includes('bridge'),
    planRole: parts.planRole && chosen.includes('bridge'),
  };
}

function checkedRunbookBase(runbookUrl: string, monitoring?: boolean): string {
  if (!monitoring) {
    throw new Error('--runbook-url: it is for the alerts, so add --monitoring');
  }
  const url = /^https?:\/\//i.test(runbookUrl) ? URL.parse(runbookUrl) : null;
  if (!url || url.href !== url.origin + url.pathname) {
    throw new Error('--runbook-url: expected an http or https address with no user, "?" or "#"');
  }
  return runbookBaseOf(url.href);
}

function namespacesIn(flag: string, values: string[]): string[] {
  return listed(values).map((name) => namespaceName(flag, name));
}

/** The installation of the values, or the default one, with each flag that is given over it. */
function installationOf(flags: ManifestFlags, values?: Values): Installation {
  const namespace = namespaceName('--namespace', flags.namespace ?? defaultInstallation.namespace);
  const base = values ? installationFrom(values, namespace) : defaultInstallation;
  const {
    image = [],
    pullPolicy = base.pullPolicy,
    pullSecret = base.pullSecrets,
    watch = base.watched,
    knativeNamespace = base.knativeNamespaces,
    requireToken = base.requireToken,
  } = flags;
  return {
    ...base,
    namespace,
    ...imagesOf(image, base),
    pullPolicy,
    pullSecrets: listed(pullSecret),
    watched: namespacesIn('--watch', watch),
    knative: base.knative && flags.knative,
    knativeNamespaces: namespacesIn('--knative-namespace', knativeNamespace),
    requireToken,
    settings: { ...base.settings, ...settingsOf(flags.set) },
  };
}

/** Checks the flags, and names the one that is wrong. `values` are those of `--values`. */
export function parseFlags(
  flags: ManifestFlags,
  values?: Values,
): { installation: Installation; parts: Parts } {
  const parts = partsOf(flags, values);
  const installation = installationOf(flags, values);
  if (flags.runbookUrl !== undefined) {
    const monitored = flags.monitoring ?? values?.monitoring.enabled;
    const runbookBase = checkedRunbookBase(flags.runbookUrl, monitored);
    installation.monitoring = { ...installation.monitoring, runbookBase };
  }
  checkSettings(installation);
  const { clustersNamespace } = effectiveSettings(installation);
  if (clustersNamespace) {
    namespaceName('CLUSTERS_NAMESPACE', clustersNamespace);
  }
  return { installation, parts };
}
