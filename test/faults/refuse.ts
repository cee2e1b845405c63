/** Few enough that they fit among the last lines of a log. */
const MAX_PROBLEMS = 7;
const MAX_LENGTH = 600;

/** Throws if there are problems. */
export function refuse(heading: string, problems: string[]): void {
  if (problems.length === 0) {
    return;
  }
  const lines = problems.slice(0, MAX_PROBLEMS).map((line) => line.slice(0, MAX_LENGTH));
  const count = problems.length > MAX_PROBLEMS ? ` (${MAX_PROBLEMS} of ${problems.length})` : '';
  throw new Error([heading + count, ...lines].join('\n  '));
}
