// Why the operator itself does not get on with a resource: a function, or the bridge, does not
// work.
import { aggregated, findCondition } from '#shared/api/conditions.ts';
import type { Health } from '#shared/health/component.ts';
import type { Problem } from '#shared/health/problem.ts';
import { definitions } from '../../functions/index.ts';
import { adviceOn, sentence } from '../check/advice.ts';
import { diagnose, type Evidence } from '../check/diagnosis.ts';
import type { Suggestion } from '../suggest.ts';
import type { NextStep } from './advice.ts';
import { isForOthers } from './operator.ts';
import type { Subject } from './subject.ts';

/** A component that does not work. */
export type Trouble = Pick<Health, 'name' | 'runsAs'> & Problem;

const functionsOf = (kind: string): string[] =>
  definitions
    .filter(({ handlers }) => handlers.some((each) => each.kind === kind))
    .map(({ name }) => name);

/** The function that writes a condition. */
export function ownerOf(kind: string, type: string): string | undefined {
  const owner = definitions.find(({ handlers }) =>
    handlers.some(
      (each) => each.kind === kind && each.owns.conditions?.some((own) => own === type),
    ),
  );
  return owner?.name;
}

function servesOthers({ operator, metadata: { namespace = '' } }: Subject): boolean {
  return operator !== undefined && isForOthers(operator, namespace);
}

/**
 * The components of a resource that do not work. A rollout that is merely under way is left out.
 */
export function troublesOf(subject: Subject): Trouble[] {
  const { kind, metadata, operator } = subject;
  if (!operator) {
    return [];
  }
  const { namespace } = operator.installation;
  const evidence: Evidence = servesOthers(subject)
    ? { installation: { state: 'absent', namespace } }
    : operator;
  const notices = operator.notices.filter(({ uid }) => uid === metadata.uid);
  return ['bridge', ...functionsOf(kind)].flatMap((name) => {
    const { runsAs, problem } = diagnose(name, evidence, notices);
    const isRollout = problem?.cause === 'Starting' && problem.stillServes;
    return problem && !isRollout ? [{ name, runsAs, ...problem }] : [];
  });
}

/** One step for each cause, so that one outage of all functions is told once. */
export function troubleSteps(troubles: Trouble[], subject: Subject): NextStep[] {
  const byCause = Map.groupBy(troubles, ({ cause, message }) => `${cause} ${message}`);
  return [...byCause.values()].flatMap((alike) => {
    const [first] = alike;
    if (!first) {
      return [];
    }
    const { text, commands } = adviceFor(first, subject);
    return {
      reason: first.stillServes ? 'FunctionRolloutFailed' : 'FunctionUnavailable',
      conditions: [],
      text: `${headline(alike)}: ${sentence(first.message)} ${text}`,
      commands,
    };
  });
}

function headline(alike: Trouble[]): string {
  const names = new Intl.ListFormat('en').format(alike.map(({ name }) => name));
  if (alike.length > 1) {
    return `The functions ${names} do not work`;
  }
  const title =
    names === 'bridge' ? 'The bridge, which calls the functions,' : `The function ${names}`;
  return alike[0]?.stillServes
    ? `${title} still answers, but its rollout has failed`
    : `${title} does not work`;
}

function adviceFor({ name, runsAs, cause }: Trouble, subject: Subject): Suggestion {
  const { state, namespace } = subject.operator?.installation ?? {};
  const advice = adviceOn(cause, { name, runsAs, flags: { ...subject.flags, namespace } });
  if (state === 'forbidden') {
    return { text: `Pass this on to whoever runs the operator: ${advice.text}`, commands: [] };
  }
  if (state === 'absent' || servesOthers(subject)) {
    return {
      text: `${advice.text} Under \`kubectl neutron run\`, all logs are that command's output.`,
      commands: [],
    };
  }
  return advice;
}

/** The first function, in the order in which work flows, that has not judged this generation. */
export function firstBehind({
  kind,
  metadata: { generation },
  status,
}: Subject): string | undefined {
  const behind = (aggregated[kind] ?? [])
    .filter((type) => findCondition(status, type)?.observedGeneration !== generation)
    .map((type) => ownerOf(kind, type));
  if (status.admission?.generation !== generation) {
    behind.push('gate');
  }
  return functionsOf(kind).find((name) => behind.includes(name));
}

/** Where to look if work does not begin, and no component is known to be at fault. */
export function whereToLook(subject: Subject): Suggestion {
  const state = subject.operator?.installation.state;
  if (servesOthers(subject)) {
    return {
      text: "The operator in this cluster does not serve this namespace: add it to the operator's WATCH_NAMESPACES.",
      commands: [],
    };
  }
  if (state === 'absent') {
    return {
      text: 'No operator is deployed in this cluster. Install it, or see that `kubectl neutron run` runs and serves this namespace.',
      commands: [],
    };
  }
  if (state === 'forbidden') {
    return {
      text: "If this lasts, ask whoever runs the operator to run `kubectl neutron check`: you may not read the operator's namespace.",
      commands: [],
    };
  }
  return {
    text: 'If this lasts, examine the operator.',
    commands: [subject.here(['neutron', 'check'])],
  };
}
