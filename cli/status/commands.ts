import {
  annotationKeys,
  childNames,
  type Component,
  type MigrationStep,
  selectorLabels,
} from '#shared/api/names.ts';
import { databaseConfirmation } from '#shared/api/safeguards.ts';
import { selectorOf } from '#shared/kube/object.ts';
import { GUARD_CONTAINER } from '../../functions/upgrade/migration/guard/index.ts';
import type { Subject } from './subject.ts';

/** A command line for a resource; undefined if its spec does not name what the command needs. */
export type CommandFor = (subject: Subject) => string | undefined;

const resource = ({ kind, name }: Subject): string[] => [kind.toLowerCase(), name];

/** Opens the resource in an editor. */
export const edit: CommandFor = (it) => it.here(['edit', ...resource(it)]);

/** A merge patch of the resource: of its status, if that is what the patch holds. */
export function patch(it: Subject, body: { spec: object } | { status: object }): string {
  const subresource = 'status' in body ? ['--subresource=status'] : [];
  return it.here([
    'patch',
    ...resource(it),
    ...subresource,
    '--type=merge',
    '-p',
    JSON.stringify(body),
  ]);
}

/** Confirms that the database of the spec is meant, even if it is empty. */
export const confirmDatabase: CommandFor = (it) =>
  it.database && annotate(it, databaseConfirmation(it.database));

/** Confirms the abort of the running upgrade. */
export const confirmAbort: CommandFor = (it) => {
  const { targetRelease } = it.status;
  return targetRelease && annotate(it, `${annotationKeys.confirmAbort}=${targetRelease}`);
};

function annotate(it: Subject, assignment: string): string {
  return it.here(['annotate', ...resource(it), '--overwrite', assignment]);
}

/**
 * Asks for a release. A tag moves with it; a digest has to be looked up, so that takes an editor.
 */
export function setRelease(releaseOf: (it: Subject) => string | undefined): CommandFor {
  return (it) => {
    const release = releaseOf(it);
    if (!release || !it.spec('image.tag') || it.spec('image.digest')) {
      return edit(it);
    }
    const image = knownImageOf(release, it) ?? '';
    const [, tag = release] = /^[^@]*:([\w.-]+)$/.exec(image) ?? [];
    return patch(it, { spec: { openStackRelease: release, image: { tag } } });
  };
}

/** The image that a release was installed or expanded with. */
function knownImageOf(release: string, { status }: Subject): string | undefined {
  if (release === status.installedRelease) {
    return status.installedImage;
  }
  return release === status.expanded?.release ? status.expanded.images.at(-1) : undefined;
}

/** Runs a command of this plugin on the resource. */
export function plugin(command: string, ...flags: string[]): CommandFor {
  return (it) => it.here(['neutron', ...command.split(' '), it.name, ...flags]);
}

/** A fixed command where the pods run. */
export function there(...args: string[]): CommandFor {
  return (it) => it.there(args);
}

/** Describes the object, where the pods run, that a field of the spec names. */
export function describeNamed(kind: string, path: string): CommandFor {
  return (it) => {
    const name = it.spec(path);
    return name && it.there(['describe', kind, name]);
  };
}

/** Describes the children, of these kinds, that have the resource's own name. */
export function describeChild(kinds: string): CommandFor {
  return (it) => it.there(['describe', kinds, it.name]);
}

/** Describes the OVNCentral, which is on the resource's own cluster. */
export const describeCentral: CommandFor = (it) => {
  const name = it.spec('ovn.centralRef.name');
  return name && it.here(['describe', 'ovncentral', name], it.spec('ovn.centralRef.namespace'));
};

/** Runs a verb on the resource's pods, or on those of some components. */
export function pods(
  verb: string[],
  ...components: (Component | 'ovn-db-sync' | 'ovn-audit')[]
): CommandFor[] {
  const on = (component?: Component | 'ovn-db-sync' | 'ovn-audit'): CommandFor => {
    return (it) => it.there([...verb, '-l', selectorOf(selectorLabels(it, component))]);
  };
  return components.length === 0 ? [on()] : components.map(on);
}

/** Runs a verb on a migration Job. */
export function job(step: MigrationStep, verb: string, ...flags: string[]): CommandFor {
  return (it) => it.there([verb, `job/${childNames.job(it.name, step)}`, ...flags]);
}

/** Prints what the schema guard of a migration Job has found. */
export function guardLog(step: MigrationStep): CommandFor {
  return job(step, 'logs', '-c', GUARD_CONTAINER);
}

/** A command on the Job that the schema guard has stopped, if it has stopped one. */
export function onRefusedJob(commandFor: (step: MigrationStep) => CommandFor): CommandFor {
  return (it) => {
    const { migration } = it.status;
    return migration?.refusal && commandFor(migration.step)(it);
  };
}

/** Describes the pod that a failed rollout names, and prints its log. */
export const onFailingPod: CommandFor[] = [
  (it) => {
    const pod = namedInMessage(it, 'RolloutFailed', 'pod');
    return it.there(
      pod ? ['describe', 'pod', pod] : ['get', 'events', '--field-selector=type=Warning'],
    );
  },
  (it) => {
    const pod = namedInMessage(it, 'RolloutFailed', 'pod');
    return pod && it.there(['logs', pod, '--all-containers', '--ignore-errors', '--tail=50']);
  },
];

/** Runs a verb on the scheduled run that has failed. */
export function onFailedRun(verb: string, ...flags: string[]): CommandFor {
  return (it) => {
    const run = namedInMessage(it, 'OVNDBSyncJobFailed', 'Job');
    return it.there(run ? [verb, `job/${run}`, ...flags] : ['get', 'jobs']);
  };
}

/** The first pod or Job that the message of a condition with this reason names. */
function namedInMessage(
  { status }: Subject,
  reason: string,
  kind: 'pod' | 'Job',
): string | undefined {
  const message = status.conditions?.find((each) => each.reason === reason)?.message ?? '';
  return new RegExp(`\\b${kind} ([a-z0-9.]+-[-a-z0-9.]*[a-z0-9])`).exec(message)?.[1];
}
