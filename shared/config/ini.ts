import { byKey } from '../api/digest.ts';

/** Options by section. An undefined or empty value of ours is left out; a section without options keeps its header. */
export type Sections = Record<string, Record<string, string | undefined>>;

/** Our options with the user's laid over them, key by key. */
export function overlay(ours: Sections, theirs: Sections = {}): Sections {
  const names = new Set([...Object.keys(ours), ...Object.keys(theirs)]);
  const set = (options: Sections[string] = {}): Sections[string] =>
    Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  return Object.fromEntries([...names].map((name) => [name, { ...set(ours[name]), ...theirs[name] }]));
}

/** The options whose value would start a new line. Some values come from other operators, past any admission. */
export function lineBreaks(sections: Sections): string[] {
  return Object.entries(sections).flatMap(([section, options]) =>
    Object.keys(options)
      .filter((key) => /[\r\n]/.test(options[key] ?? ''))
      .map((key) => `the value for [${section}] ${key} contains a line break`),
  );
}

/** An INI file with sections and options in byte order, so that equal configs give equal bytes. */
export function renderIni(sections: Sections): string {
  return renderInOrder(byKey(sections).map(([name, options]) => [name, byKey(options)]));
}

/** An INI file in the order given. */
export function renderInOrder(sections: [string, [string, string | undefined][]][]): string {
  return sections
    .map(([name, options]) => [`[${name}]\n`, ...options.map(([key, value]) => `${key} = ${value}\n`)].join(''))
    .join('\n');
}
