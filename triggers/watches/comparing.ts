import type { Scope } from '../change.ts';
import type { Comparison } from '../dispatch/comparison.ts';
import type { Dispatcher } from '../dispatch/dispatcher.ts';
import type { WatchPlan } from './kind-watch.ts';

type Listener = WatchPlan['listener'];

/** Takes what the watches find to the handlers that have read it. */
export type Readers = Pick<Dispatcher, 'report' | 'compare'>;

/** Adds to a listener that each list is compared with what the handlers have read. */
export function comparing(scope: Scope, readers: Readers, listener: Listener): Listener {
  let comparison: Comparison | undefined;
  return {
    ...listener,
    listing() {
      listener.listing?.();
      comparison = readers.compare(scope);
    },
    page(objects) {
      listener.page?.(objects);
      objects.forEach((object) => comparison?.see(object));
    },
    listed(version) {
      listener.listed?.(version);
      comparison?.end();
    },
    unserved: () => readers.compare(scope).endUnserved(),
    upset: () => readers.report({ ...scope, gap: true }),
  };
}
