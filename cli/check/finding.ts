import type { Suggestion } from '../suggest.ts';

/** The outcome of one check. */
export interface Finding {
  /** What was checked. It is unique within its section. */
  name: string;
  /** `absent`: optional, and not installed. `unknown`: the user may not read it. */
  result: 'passed' | 'warning' | 'failed' | 'absent' | 'unknown';
  message: string;
  advice?: Suggestion;
}

/** The findings on one subject. */
export interface Section {
  name: string;
  findings: Finding[];
}

const makerOf =
  (result: Finding['result']) =>
  (name: string, message: string, advice?: string): Finding => ({
    name,
    result,
    message,
    advice: advice === undefined ? undefined : { text: advice, commands: [] },
  });

export const passed = makerOf('passed');
export const warning = makerOf('warning');
export const failed = makerOf('failed');
export const absent = makerOf('absent');

/** A check that the user lacks the rights for. */
export function forbidden(name: string, what: string): Finding {
  return { name, result: 'unknown', message: `you may not read ${what}` };
}

/** One failure fails the whole. Otherwise, one check that could not be made leaves it open. */
export function verdictOf(sections: Section[]): 'passed' | 'failed' | 'incomplete' {
  const results = new Set(sections.flatMap(({ findings }) => findings.map(({ result }) => result)));
  if (results.has('failed')) {
    return 'failed';
  }
  return results.has('unknown') ? 'incomplete' : 'passed';
}
