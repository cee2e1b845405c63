// The words in which the families of resources are written.
import type { Family, Labels, Sample } from './family.ts';
import { nextRun } from './schedule.ts';
import type { Schedule, Snapshot } from './snapshot.ts';

export type ResourceFamily = Family<Snapshot>;

/** A family of all our kinds, labelled `kind`, `namespace` and `name`. */
export function ofResource(family: ResourceFamily): ResourceFamily {
  const samples = (snapshot: Snapshot): Sample[] => {
    const { kind, namespace, name } = snapshot.resource;
    return labelled({ kind, namespace, name }, family.samples(snapshot));
  };
  return { ...family, samples };
}

/** A family of Neutrons, labelled `namespace` and `neutron` as in the reference operator. */
export function ofNeutron(family: ResourceFamily): ResourceFamily {
  const samples = (snapshot: Snapshot): Sample[] => {
    const { kind, namespace, name } = snapshot.resource;
    return kind === 'Neutron'
      ? labelled({ namespace, neutron: name }, family.samples(snapshot))
      : [];
  };
  return { ...family, samples };
}

/** The samples, each with these labels too. */
export function labelled(common: Labels, samples: Sample[]): Sample[] {
  return samples.map(([labels, value, suffix]) => [{ ...common, ...labels }, value, suffix]);
}

/** One series of value 1 while a field is set. */
export const current = (label: string, value: string | undefined): Sample[] =>
  value ? [[{ [label]: value }, 1]] : [];

/** One series without labels, unless the value is unknown. */
export const plain = (value: number | undefined): Sample[] =>
  value === undefined || Number.isNaN(value) ? [] : [[{}, value]];

/** A gauge of Neutrons. */
export const gauge = (
  name: string,
  help: string,
  samples: ResourceFamily['samples'],
): ResourceFamily => ofNeutron({ name, type: 'gauge', help, samples });

/** Parsing a schedule is slow, so it is done once for each snapshot, which has its own objects. */
const dueTimes = new WeakMap<Schedule, Sample[]>();

/** When a schedule fires after its newest run, unless it is paused. */
export function dueSamples(schedule: Schedule, lastRun: string | undefined): Sample[] {
  if (!schedule.cron) {
    return [];
  }
  const last = Math.max(schedule.since, Date.parse(lastRun ?? '') || 0);
  const samples = dueTimes.get(schedule) ?? plain((nextRun(schedule.cron, last) ?? NaN) / 1000);
  dueTimes.set(schedule, samples);
  return samples;
}
