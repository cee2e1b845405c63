/** A fault that changes which handlers a hint names. */
import type { DueHandlers } from '#shared/protocol/hint.ts';
import type { Reply } from '#shared/protocol/reply.ts';
import { definitions } from '../../functions/index.ts';
import type { Delivery, Fault } from './courier.ts';

function handlersOf({ function: name, hint }: Delivery): string[] {
  const { handlers = [] } = definitions.find((each) => each.name === name) ?? {};
  return handlers.filter(({ kind }) => kind === hint.resource.kind).map((each) => each.name);
}

/**
 * A handler that was due and has not run is a lost event. The bridge gets the true list of those
 * that ran, and a timer stands in for the resync that makes up for the loss.
 */
function withResync(reply: Reply, due: string[], seconds: number): Reply {
  const ran = reply.handlers?.map(({ name }) => name) ?? due;
  const nothingLost = due.every((name) => ran.includes(name));
  return nothingLost ? reply : { ...reply, wakeAfterSeconds: seconds };
}

/** Four hints in five name a random choice of handlers, whatever is due. */
export function wrongHints(random: () => number): Fault {
  return {
    strikes: 0,
    async deliver(delivery, deliver) {
      const all = handlersOf(delivery);
      const chosen = all.filter(() => random() < 0.5);
      const send = (wrong: DueHandlers): Promise<Reply | undefined> => {
        this.strikes++;
        return deliver({ ...delivery, hint: { ...delivery.hint, ...wrong } });
      };
      const lot = random();
      if (lot < 0.6) {
        const reply = await send({ handlers: chosen });
        return reply && withResync(reply, delivery.hint.handlers ?? all, random() * 0.5);
      }
      // No resync follows these two: a function has to distrust such a hint, and run everything.
      if (lot < 0.7) {
        return send({ handlers: [...chosen, 'OfAnotherVersion'] });
      }
      if (lot < 0.8) {
        return send({ handlers: chosen, rules: 'of another version' });
      }
      return deliver(delivery);
    },
  };
}
