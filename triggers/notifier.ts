// Tells a resource's users, in an Event, of a function that has not worked on it for a while.
import { healthOf } from '#shared/health/component.ts';
import {
  type Notice,
  NOTICE_REPEAT_SECONDS,
  noticeEvent,
  readStandingNotices,
  type StandingNotice,
} from '#shared/health/notice.ts';
import type { Problem } from '#shared/health/problem.ts';
import { readWorkloads, type Workloads } from '#shared/health/workloads.ts';
import type { Kube } from '#shared/kube/client.ts';
import { messageOf } from '#shared/kube/errors.ts';
import type { Identity } from '#shared/protocol/identity.ts';
import type { Logger } from '#shared/runtime/log.ts';
import { maskPasswords } from '#shared/text/mask.ts';
import type { Failure } from './dispatch/task.ts';

const MAX_ERROR = 500;

/** What a notifier works with. */
export interface NotifierContext {
  kube: Kube;
  log: Logger;
  /** Where the functions run, if the bridge is in a cluster. */
  operatorNamespace?: string;
  /** The namespaces that the bridge serves. Empty means all. */
  namespaces: readonly string[];
  /** How long a failure has to last. */
  afterSeconds: number;
  failures(): Failure[];
  exists(uid: string): boolean;
  /** The resource, once this function has answered for it, or has turned out to have no work. */
  visited(uid: string, name: string): Identity | undefined;
}

/** A failure that lasts, and what was last said about it. */
interface Followed extends Failure {
  since: number;
  told?: { at: number; cause: Problem['cause'] };
}

/**
 * Looks at the failing calls at intervals. While there is none, it makes no request, except to read
 * once what earlier leaders have reported.
 */
export class Notifier {
  readonly #context: NotifierContext;
  readonly #followed = new Map<string, Followed>();
  readonly #stopping = new AbortController();
  /** What earlier leaders have reported, and this one has neither repeated nor taken back. */
  #inherited: Set<StandingNotice> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(context: NotifierContext) {
    this.#context = { ...context, kube: context.kube.until(this.#stopping.signal) };
    this.#schedule();
  }

  stop(): void {
    this.#stopping.abort();
    clearTimeout(this.#timer);
  }

  #schedule(): void {
    if (!this.#stopping.signal.aborted) {
      const look = (): void => void this.#look().finally(() => this.#schedule());
      this.#timer = setTimeout(look, (this.#context.afterSeconds * 1000) / 4);
    }
  }

  async #look(): Promise<void> {
    this.#inherited ??= new Set(await this.#standing());
    const now = Date.now();
    const failures = new Map(
      this.#context.failures().map((each) => [`${each.resource.uid}/${each.function}`, each]),
    );
    for (const [key, { resource, function: name, told }] of this.#followed) {
      if (failures.has(key)) {
        continue;
      }
      this.#followed.delete(key);
      if (told && this.#context.exists(resource.uid)) {
        await this.#send({ resource, function: name });
      }
    }
    for (const [key, failure] of failures) {
      this.#followed.set(key, { since: now, ...this.#followed.get(key), ...failure });
    }
    await this.#takeBack(this.#inherited);
    const lasting = [...this.#followed.values()].filter(
      ({ since }) => now - since >= this.#context.afterSeconds * 1000,
    );
    if (lasting.length > 0) {
      await this.#tell(lasting, now);
    }
  }

  /** The upgrade that mends a function often replaces the bridge that has reported it. */
  async #takeBack(inherited: Set<StandingNotice>): Promise<void> {
    for (const notice of inherited) {
      const { uid, function: name } = notice;
      const failing = this.#followed.get(`${uid}/${name}`);
      const resource = this.#context.visited(uid, name);
      if (failing?.told) {
        inherited.delete(notice);
      } else if (resource && !failing) {
        inherited.delete(notice);
        await this.#send({ resource, function: name });
      }
    }
  }

  /** A notice that cannot be read lapses by itself. */
  async #standing(): Promise<StandingNotice[]> {
    const { kube, namespaces, log } = this.#context;
    const scopes = namespaces.length > 0 ? namespaces : [undefined];
    try {
      return (await Promise.all(scopes.map((each) => readStandingNotices(kube, each)))).flat();
    } catch (error) {
      log.debug({ error: messageOf(error) }, 'cannot read the earlier reports on functions');
      return [];
    }
  }

  async #tell(lasting: Followed[], now: number): Promise<void> {
    const workloads = await this.#workloads();
    for (const followed of lasting) {
      const { resource, function: name, told } = followed;
      const problem = problemOf(followed, workloads);
      const isKnown = told?.cause === problem.cause && now - told.at < NOTICE_REPEAT_SECONDS * 1000;
      if (!isKnown) {
        followed.told = { at: now, cause: problem.cause };
        await this.#send({ resource, function: name, problem });
      }
    }
  }

  /** Without them, a notice has only the call's own error. */
  async #workloads(): Promise<Workloads | undefined> {
    const { kube, operatorNamespace, log } = this.#context;
    try {
      return operatorNamespace ? await readWorkloads(kube, operatorNamespace) : undefined;
    } catch (error) {
      log.debug({ error: messageOf(error) }, 'cannot read what runs the functions');
      return undefined;
    }
  }

  /** A notice that cannot be stored is left out until it is due again. */
  async #send(notice: Notice): Promise<void> {
    const { kube, log } = this.#context;
    const { namespace } = notice.resource;
    try {
      await kube.create({ kind: 'Event', namespace }, noticeEvent(notice, new Date()));
    } catch (error) {
      log.warn({ ...notice, error: messageOf(error) }, 'cannot report on a function');
    }
  }
}

/** The cause of a failure: by the function's answer if it gave one, else by what runs it. */
export function problemOf(failure: Failure, workloads: Workloads | undefined): Problem {
  const error = maskPasswords(failure.error).slice(0, MAX_ERROR);
  if (failure.answered) {
    return { cause: 'CallFails', message: error };
  }
  if (/^(?:HTTP 40[13]|cannot read TOKEN_FILE)|cannot verify the token/.test(error)) {
    return { cause: 'TokenRefused', message: error };
  }
  const health = workloads && healthOf(failure.function, workloads);
  if (health?.problem && !health.problem.stillServes) {
    return health.problem;
  }
  const finding = health?.runsAs ? `Its ${health.runsAs} is ready, but a call` : 'A call';
  return { cause: 'Unreachable', message: `${finding} fails with: ${error}` };
}
