import { paintLine } from '../diff/lines.ts';
import { clean, type Paint, type Style } from '../terminal/text.ts';
import type { FilePlan } from './plan.ts';
import type { Preview } from './preview.ts';

const results: Record<Preview['outcome'], [Style, string]> = {
  ready: ['green', 'Ready, if Jobs succeed and pods become ready'],
  suspended: ['yellow', 'nothing happens while spec.suspend is set'],
  blocked: ['red', 'not Ready'],
  refused: ['red', 'not Ready: the gate refuses the release or the image'],
  rejected: ['red', 'nothing changes: the API server rejects the file'],
};

/** A plan for people to read. */
export function renderPlan({ neutrons, ignored }: FilePlan, paint: Paint): string[] {
  const blocks = neutrons.map((preview) => renderPreview(preview, paint));
  if (ignored.length > 0) blocks.push([paint('dim', `Not previewed: ${ignored.join(', ')}`)]);
  return blocks.flatMap((lines) => ['', ...lines]).slice(1);
}

function renderPreview(preview: Preview, paint: Paint): string[] {
  const { namespace, name, exists, admission, gate, outcome } = preview;
  const field = (label: string, text: string): string => `${paint('bold', label.padEnd(11))}${text}`;
  const section = (title: string, lines: string[], always = false): string[] => {
    if (lines.length > 0) return ['', paint('bold', title), ...lines.map((line) => `  ${line}`)];
    return always && admission.allowed ? ['', `${paint('bold', title)} none`] : [];
  };
  const jobs = preview.jobs.map((job, index) => `${index + 1}. ${job.name}  ${job.image}`);
  const events = preview.events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
  const waiting = preview.waitingFor.map(({ type, reason, message }) => `${type} (${reason}): ${message}`);
  return [
    field('Neutron:', clean(`${namespace}/${name}${exists ? '' : ' (new)'}`)),
    field('Settings:', clean(preview.settingsFrom ?? 'from the environment, because no installed operator is visible')),
    field('Admission:', admission.allowed ? 'accepted' : paint('red', `rejected: ${admission.message}`)),
    ...admission.warnings.map((warning) => field('Warning:', paint('yellow', warning))),
    ...(gate ? [field('Gate:', clean(gateLine(gate)))] : []),
    field('Result:', paint(...results[outcome])),
    ...section('Would wait for:', waiting.map(clean)),
    ...section('Would fail:', preview.failures.map(clean)),
    ...section('Jobs, in order:', jobs.map(clean), true),
    ...section('Pods that restart:', restartLines(preview).map(clean), true),
    ...section('Other changes:', childLines(preview).map(clean), true),
    ...section('Events:', events.map(clean)),
    ...section('Config changes:', configLines(preview, paint), true),
  ];
}

function gateLine({ action, from, release, image, reason, message }: NonNullable<Preview['gate']>): string {
  switch (action) {
    case 'sync':
      return `admits ${release} with ${image}`;
    case 'upgrade':
      return `admits the upgrade ${from} → ${release} with ${image}`;
    case 'abort':
      return `aborts the upgrade, back to ${release}`;
    case 'refuse':
      return `refuses (${reason}): ${message}`;
  }
}

function restartLines({ restarts }: Preview): string[] {
  return restarts.flatMap(({ deployment, pods, afterJob, reasons }) => [
    `${deployment} (${pods} ${pods === 1 ? 'pod' : 'pods'}), ${afterJob ? `after ${afterJob}` : 'at once'}`,
    ...reasons.map((reason) => `  ${reason}`),
  ]);
}

function childLines({ children }: Preview): string[] {
  return children.flatMap(({ action, kind, name, fields = [] }) => [
    `${action} ${kind} ${name}`,
    ...fields.map((each) => `  ${each}`),
  ]);
}

function configLines({ config }: Preview, paint: Paint): string[] {
  if (!config) return [];
  const files = config.files.flatMap(({ file, diff }) => [
    paint('cyan', file),
    ...diff.map((line) => `  ${paintLine(line, paint)}`),
  ]);
  return config.served ? files : [paint('yellow', 'rendered, but the pods would not get it yet'), ...files];
}
