import { Counter, Histogram, Registry } from 'prom-client';
import type { ConditionType } from '#shared/api/conditions.ts';
import type { StepOutcome } from '#shared/protocol/reply.ts';
import { COMMIT, VERSION } from '#shared/version.ts';
import { type FunctionName, functionNames } from '../../functions/index.ts';
import type { Load } from '../dispatch/dispatcher.ts';
import type { Outcome } from '../dispatch/task.ts';
import type { KindWatch } from '../watches/kind-watch.ts';
import { type Family, type Labels, PREFIX, render, type Sample } from './family.ts';

const BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** Step names come from the functions' replies. Past this many, new ones count as `other`. */
export const MAX_STEPS = 100;

/** Stands in for the condition of a step that names none, as in version 0.1.0, and of `other`. */
const SUMMARY_CONDITION: ConditionType = 'Ready';

/** The bridge's own state at a scrape. A standby has no loads and no watches. */
export interface BridgeState {
  leading: boolean;
  loads: [FunctionName, Load][];
  watches: Pick<KindWatch, 'plan' | 'state' | 'lists'>[];
  sinkQueue: number;
}

function perFunction(name: string, help: string, field: keyof Load): Family<BridgeState> {
  const samples = ({ loads }: BridgeState): Sample[] =>
    loads.map(([each, load]) => [{ function: each }, Number(load[field])]);
  return { name, type: 'gauge', help, samples };
}

/** Adds up the watches of a kind in several namespaces. */
function sumWatches(
  measure: (watch: BridgeState['watches'][number]) => [Labels, number],
): Family<BridgeState>['samples'] {
  return ({ watches }) => {
    const sums = new Map<string, Sample>();
    for (const watch of watches) {
      const [own, value] = measure(watch);
      const labels = {
        target_cluster: watch.plan.scope.cluster,
        kind: watch.plan.scope.kind,
        ...own,
      };
      const key = Object.values(labels).join('/');
      sums.set(key, [labels, value + (sums.get(key)?.[1] ?? 0)]);
    }
    return [...sums.values()];
  };
}

const stateFamilies: Family<BridgeState>[] = [
  {
    name: 'build_info',
    type: 'gauge',
    help: "Always 1. The labels name the bridge's build.",
    samples: () => [[{ version: VERSION, revision: COMMIT, node_version: process.version }, 1]],
  },
  {
    name: 'leader',
    type: 'gauge',
    help: 'Whether this replica leads.',
    samples: ({ leading }) => [[{}, Number(leading)]],
  },
  perFunction('queue_depth', 'Deliveries that wait, those that back off included.', 'waiting'),
  perFunction('deliveries_in_flight', 'Calls that have not been answered yet.', 'inFlight'),
  perFunction('failing_resources', 'Resources whose last call failed.', 'failing'),
  perFunction('function_down', 'Whether the function is unavailable.', 'down'),
  {
    name: 'watches',
    type: 'gauge',
    help: 'Watches by state.',
    samples: sumWatches(({ state, plan }) => [{ state, required: String(!plan.optional) }, 1]),
  },
  {
    name: 'watch_lists_total',
    type: 'counter',
    help: 'Completed lists. Each after the first follows an expired watch.',
    samples: sumWatches(({ lists }) => [{}, lists]),
  },
  {
    name: 'sink_queue_depth',
    type: 'gauge',
    help: 'Lifecycle events that wait.',
    samples: ({ sinkQueue }) => [[{}, sinkQueue]],
  },
];

/**
 * The series about the bridge and the calls that it makes. Counters start again with the process.
 */
export class BridgeMetrics {
  readonly #registry = new Registry();
  readonly #steps = new Set<string>();
  readonly #stepSeconds = this.#histogram(
    'reconcile_duration_seconds',
    'How long steps took.',
    'sub_reconciler',
  );
  readonly #stepErrors = this.#counter(
    'reconcile_errors_total',
    'Failed steps.',
    'sub_reconciler',
    'condition_type',
  );
  readonly #seconds = this.#histogram(
    'delivery_duration_seconds',
    'From hint to answer, with any cold start.',
    'function',
  );
  readonly #deliveries = this.#counter(
    'deliveries_total',
    'Ended deliveries.',
    'function',
    'result',
  );
  readonly #unreadable = this.#counter(
    'unreadable_replies_total',
    'Replies that could not be used whole.',
    'function',
  );
  readonly #published = this.#counter(
    'sink_events_total',
    'Lifecycle events that left the queue.',
    'result',
  );

  constructor() {
    for (const name of functionNames) {
      for (const result of ['done', 'failed', 'unavailable']) {
        this.#deliveries.inc({ function: name, result }, 0);
      }
      this.#unreadable.inc({ function: name }, 0);
    }
    for (const result of ['delivered', 'dropped']) {
      this.#published.inc({ result }, 0);
    }
  }

  delivered(name: FunctionName, { result, reply, unreadable }: Outcome, seconds: number): void {
    this.#deliveries.inc({ function: name, result });
    if (unreadable) {
      this.#unreadable.inc({ function: name });
    }
    this.#seconds.observe({ function: name }, seconds);
    for (const step of reply?.steps ?? []) {
      this.#step(step);
    }
  }

  published(result: 'delivered' | 'dropped'): void {
    this.#published.inc({ result });
  }

  async *render(state: BridgeState): AsyncGenerator<string> {
    yield await this.#registry.metrics();
    yield* render(stateFamilies, [state]);
    yield processMetrics();
  }

  #step({ name, conditionType = SUMMARY_CONDITION, seconds, failed }: StepOutcome): void {
    const key = `${name}/${conditionType}`;
    if (this.#steps.size < MAX_STEPS) {
      this.#steps.add(key);
    }
    const [step, type] = this.#steps.has(key)
      ? [name, conditionType]
      : ['other', SUMMARY_CONDITION];
    this.#stepSeconds.observe({ sub_reconciler: step }, seconds);
    this.#stepErrors.inc({ sub_reconciler: step, condition_type: type }, failed ? 1 : 0);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: PREFIX + name, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, ...labelNames: string[]): Histogram {
    return new Histogram({
      name: PREFIX + name,
      help,
      labelNames,
      buckets: BUCKETS,
      registers: [this.#registry],
    });
  }
}

/**
 * prom-client's default metrics would sample the event loop a hundred times a second, also at rest.
 */
function processMetrics(): string {
  const { user, system } = process.cpuUsage();
  return [
    '# HELP process_cpu_seconds_total CPU time used.',
    '# TYPE process_cpu_seconds_total counter',
    `process_cpu_seconds_total ${(user + system) / 1e6}`,
    '# HELP process_resident_memory_bytes Resident memory.',
    '# TYPE process_resident_memory_bytes gauge',
    `process_resident_memory_bytes ${process.memoryUsage.rss()}\n`,
  ].join('\n');
}
