import { sha256 } from '#shared/api/digest.ts';
import { type Call, callAgain, type Delivery, type Fault } from './courier.ts';
import { wrongHints } from './hints.ts';
import type { Exchange, Fate } from './proxy.ts';

/** Numbers from 0 up to 1 that depend on the seed alone. */
export function seeded(seed: string): () => number {
  let drawn = 0;
  return () => Number.parseInt(sha256(`${seed}/${drawn++}`).slice(0, 8), 16) / 2 ** 32;
}

const isWrite = ({ method }: Exchange): boolean => method !== 'GET';

/** What differs between two tries of one write. */
const VARYING = new RegExp(
  [
    /"resourceVersion":"\d+"/,
    /\d{4}-\d\d-\d\dT[\d:.]+Z/,
    // The name of a pending event.
    /\.[0-9a-f]{16,}"(?=,"function")/,
    // The digest in `status.contracts`, which covers the times of conditions.
    /"digest":"[0-9a-f]{12}"/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Gives the first try of each write a fate, and lets the second pass. */
function firstTries(fate: (call: Call) => Fate | Promise<Fate>): Fault {
  const tried = new Set<string>();
  return {
    strikes: 0,
    request(exchange, call) {
      const write = [
        call.function,
        exchange.method,
        exchange.path,
        exchange.body.replace(VARYING, ''),
      ].join(' ');
      if (!isWrite(exchange) || call.late || tried.delete(write)) {
        return 'pass';
      }
      tried.add(write);
      this.strikes++;
      return fate(call);
    },
  };
}

/**
 * Pauses a call at each write, and has a second instance take over. It goes on after `lag()` more
 * such pauses.
 */
function pauses(lag: () => number): Fault {
  const paused: { until: number; resume: () => void }[] = [];
  const fault = firstTries(async (call): Promise<Fate> => {
    for (const { until, resume } of paused) {
      if (until <= fault.strikes) {
        resume();
      }
    }
    call.giveUp();
    await new Promise<void>((resume) => paused.push({ until: fault.strikes + lag(), resume }));
    return 'pass';
  });
  return Object.assign(fault, { release: () => paused.forEach(({ resume }) => resume()) });
}

function refusals(random: () => number): Fault {
  const code = (): Fate => (random() < 0.5 ? 429 : 500);
  const writes = firstTries(code);
  return {
    strikes: 0,
    strikesReads: true,
    async request(exchange, call) {
      const fate =
        isWrite(exchange) || random() > 0.02 ? await writes.request?.(exchange, call) : code();
      if (fate !== 'pass') {
        this.strikes++;
      }
      return fate ?? 'pass';
    },
  };
}

function disorder(random: () => number): Fault {
  const earlier: Delivery[] = [];
  return {
    strikes: 0,
    async deliver(delivery, deliver) {
      earlier.push(delivery);
      this.strikes++;
      const lot = random();
      if (lot < 0.2) {
        return deliver(delivery).then(() => deliver(delivery));
      }
      if (lot < 0.7) {
        return (await Promise.all([deliver(delivery), deliver(delivery)]))[0];
      }
      // Acknowledged and dropped. The resync, which makes up for that, comes after a second.
      if (lot < 0.85) {
        return callAgain(1);
      }
      // An old event comes in its place, and others overtake it.
      await deliver(earlier[Math.floor(random() * earlier.length)] ?? delivery);
      return callAgain(random() * 0.4);
    },
  };
}

/** The faults that strike one namespace, each throughout a scenario. */
export const faults = {
  'a crash before each write': () => firstTries(() => 'cut'),
  'a crash after each write': () => ({
    strikes: 0,
    request: (each) => (isWrite(each) ? 'lose-reply' : 'pass'),
  }),
  'a pause at each write, until the end': () => pauses(() => Infinity),
  'a pause at each write, for a few writes': (random) => pauses(() => 1 + random() * 8),
  '429 or 500 for each write and some reads': refusals,
  'events twice, at once, out of order or lost': disorder,
  'hints that name the wrong steps': wrongHints,
} satisfies Record<string, (random: () => number) => Fault>;

export type FaultName = keyof typeof faults;

/** One crash, at the write with this index, or at the first after it that lands. */
export function singleCrash(index: number, fate: 'cut' | 'lose-reply'): Fault {
  let seen = 0;
  return {
    strikes: 0,
    request(exchange) {
      if (!isWrite(exchange) || this.strikes > 0 || seen++ < index) {
        return 'pass';
      }
      if (fate === 'cut') {
        this.strikes++;
      }
      return fate;
    },
  };
}

/** Pauses the first write that matches, with nobody to take over until `meanwhile` is done. */
export function singlePause(write: RegExp, meanwhile: () => Promise<unknown>): Fault {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  return {
    strikes: 0,
    release,
    async request({ method, path, body }, call): Promise<Fate> {
      if (this.strikes > 0 || !write.test(`${method} ${path} ${body}`)) {
        return 'pass';
      }
      this.strikes++;
      await meanwhile();
      call.giveUp();
      await released;
      return 'pass';
    },
  };
}
