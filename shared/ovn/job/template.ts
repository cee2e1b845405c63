import { appLabels, AUDIT_COMPONENT } from '../../api/names.ts';
import type { NeutronSpec } from '../../api/spec/neutron.ts';
import { DEFAULT_SETTLE_SECONDS } from '../../api/spec/ovn-audit.ts';
import { resourceDefaults } from '../../api/spec/resources.ts';
import type { Revision } from '../../api/status.ts';
import { jobPod } from '../../jobs/job-pod.ts';
import { configFlags, databaseEnv, mountsOf, readOnly } from '../../pods/container.ts';
import { resolveImage } from '../../pods/image.ts';
import type { Body } from '../../runtime/plan.ts';
import type { Settings } from '../../runtime/settings.ts';
import { INPUT_FOLDER, INPUT_KEY, type JobTask, PROGRAM_PATH } from './protocol.ts';

/** How long a Job may take to start and to read both databases, beyond the time to settle. */
const WORK_SECONDS = 600;

/** An image of ours, with its pull policy. */
export type ProgramImage = Pick<Revision, 'image' | 'pullPolicy'>;

/** What differs between the program's Jobs. */
export interface ProgramRun {
  task: JobTask;
  image: ProgramImage;
  /** The ConfigMap with its input. With a digest, the program refuses any other content. */
  input?: { configMap: string; digest?: string };
  labels?: Record<string, string>;
  deadlineSeconds?: number;
}

/** What a condition says if `programImage` finds none. */
export const NO_IMAGE =
  "The operator does not know its own image, which the Job runs. Give the functions the setting OWN_IMAGE, or set the Neutron's spec.ovnAudit.image";

/** The image that runs the program: the spec's, or else the function's own. */
export function programImage(
  { ovnAudit }: Pick<NeutronSpec, 'ovnAudit'>,
  { ownImage, ownImagePullPolicy }: Settings,
): ProgramImage | undefined {
  if (ovnAudit?.image) {
    return resolveImage(ovnAudit.image, ownImagePullPolicy);
  }
  return ownImage
    ? { image: ownImage, pullPolicy: ownImagePullPolicy ?? 'IfNotPresent' }
    : undefined;
}

/**
 * A Job that runs the program once, with the config and the database credentials that the Neutron
 * serves. Its pod has the Neutron's labels, so the Neutron's NetworkPolicy lets it reach both
 * databases.
 */
export function programJob(
  neutron: { name: string; spec: NeutronSpec },
  serving: Revision,
  { task, image, input, labels: ownLabels, deadlineSeconds }: ProgramRun,
): Body {
  const settleSeconds = neutron.spec.ovnAudit?.settleSeconds ?? DEFAULT_SETTLE_SECONDS;
  const command = ['node', PROGRAM_PATH, task, '--settle', String(settleSeconds)];
  const mounts = mountsOf(neutron.name, serving);
  if (input) {
    command.push('--input', `${INPUT_FOLDER}/${INPUT_KEY}`);
    mounts.push(readOnly('ovn-job-input', INPUT_FOLDER, { configMap: { name: input.configMap } }));
  }
  if (input?.digest) {
    command.push('--digest', input.digest);
  }
  const revision = { ...serving, ...image };
  const pod = jobPod(neutron, revision, {
    name: AUDIT_COMPONENT,
    command: [...command, ...configFlags(serving)],
    env: [databaseEnv(neutron.name)],
    mounts,
    defaults: resourceDefaults.ovnAudit,
  });
  const labels = {
    ...appLabels({ kind: 'Neutron', name: neutron.name }, AUDIT_COMPONENT),
    ...ownLabels,
  };
  return {
    metadata: { labels },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: deadlineSeconds ?? WORK_SECONDS + settleSeconds,
      template: {
        metadata: { ...pod.metadata, labels: { ...pod.metadata?.labels, ...labels } },
        spec: { ...pod.spec, automountServiceAccountToken: false },
      },
    },
  };
}
