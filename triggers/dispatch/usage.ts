// Most Neutrons never use some functions, such as the one for repairs. Such a task is dormant:
// nothing wakes it, so it costs no pod and no request.
import { definitionOf } from '../../functions/index.ts';
import type { Subject, Task } from './task.ts';

const placeOf = ({ name, subject }: Task): string => `${name}/${subject.resource.namespace}`;

/** Tells which tasks are dormant. One that has been used stays awake, to clean up. */
export class Usage {
  /** Each function and namespace in which a resource of its `usedBeside` kind has been seen. */
  readonly #usedIn = new Set<string>();

  /** Takes note of whether a version of the task's resource uses its function. */
  note(task: Task, isUsed: boolean): void {
    const wasUsed = task.dormant === false;
    task.dormant = !isUsed && !wasUsed && !this.#usedIn.has(placeOf(task));
  }

  /** A resource has appeared. Ends the sleep of the tasks that it needs, and returns them. */
  rousedBy({ resource, tasks }: Subject, all: IteratorObject<Task>): Task[] {
    const using = tasks.filter(({ name }) => definitionOf(name).usedBeside === resource.kind);
    const places = new Set(using.map(placeOf)).difference(this.#usedIn);
    if (places.size === 0) {
      return [];
    }
    places.forEach((place) => this.#usedIn.add(place));
    const roused = all.filter((task) => task.dormant && places.has(placeOf(task))).toArray();
    for (const task of roused) {
      task.dormant = false;
    }
    return roused;
  }
}
