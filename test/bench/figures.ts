import { loadavg } from 'node:os';

/** One line of the results. */
export interface Figure {
  name: string;
  measured: string;
  baseline?: string;
  /** Unset for a figure that only explains another. */
  verdict?: { target: string; met: boolean };
}

/** Takes each figure as soon as it is known. */
export type Report = (figure: Figure) => void;

/** The total of some numbers. */
export function sum(values: Iterable<number>): number {
  return [...values].reduce((total, value) => total + value, 0);
}

/** The smallest sample that this share of all samples does not exceed. */
export function quantile(samples: number[], share: number): number {
  const value = samples.toSorted((a, b) => a - b)[
    Math.max(0, Math.ceil(share * samples.length) - 1)
  ];
  if (value === undefined) {
    throw new Error('a figure has no samples');
  }
  return value;
}

/** The middle sample, or the mean of the two in the middle. */
export function median(samples: number[]): number {
  const negated = samples.map((sample) => -sample);
  return (quantile(samples, 0.5) - quantile(negated, 0.5)) / 2;
}

/** A number to three digits, or whole if it has more. */
export const rounded = (value: number): string =>
  String(value >= 100 ? Math.round(value) : +value.toPrecision(3));

/** The median, with the range and the number of the samples. */
export function spread(samples: number[], unit: string): string {
  const middle = `${rounded(median(samples))} ${unit}`.trim();
  if (samples.length === 1) {
    return middle;
  }
  return `${middle} (${rounded(Math.min(...samples))}–${rounded(Math.max(...samples))}, n=${samples.length})`;
}

/** Samples beside their baseline's. `limit` is the most that the ratio of the medians may be. */
export function compared(
  name: string,
  ours: number[],
  baseline: number[],
  unit: string,
  limit?: number,
): Figure {
  const ratio = median(ours) / median(baseline);
  return {
    name,
    measured: `**${ratio.toFixed(2)}x**: ${spread(ours, unit)}`,
    baseline: spread(baseline, unit),
    verdict: limit === undefined ? undefined : { target: `≤ ${limit}x`, met: ratio <= limit },
  };
}

/** Samples of which none may exceed the limit. */
export function bounded(name: string, samples: number[], unit: string, limit: number): Figure {
  const target = limit === 0 ? '0' : `≤ ${limit} ${unit}`.trim();
  return {
    name,
    measured: spread(samples, unit),
    verdict: { target, met: Math.max(...samples) <= limit },
  };
}

export const TABLE_HEAD =
  '| Figure | Measured | Baseline | Target | Met | Load |\n|---|---|---|---|---|---|';

/** A row of a Markdown table, with the machine's load average of the last minute. */
export function tableRow({ name, measured, baseline = '', verdict }: Figure): string {
  const met = verdict && (verdict.met ? 'yes' : '**no**');
  return `| ${[name, measured, baseline, verdict?.target, met, loadavg()[0]?.toFixed(1)].join(' | ')} |`;
}
