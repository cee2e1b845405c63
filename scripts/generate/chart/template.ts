// Writes objects with holes as the text of a Helm template. Every value that Helm fills in goes
// through `toJson`, so a user's text stays one scalar whatever it holds.
import { stringify } from 'yaml';
import { hasHole, type Hole, HOLE_PATTERN, holeAt } from './holes.ts';

/** The pieces of a template. Each is one line, or a whole block from `if` to `end`. */
export type Template = string[];

// Kubernetes reads YAML 1.1, in which a bare Off or y is a boolean.
const YAML = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

/** A block such as `if X` or `range X`, as one piece. */
export function block(opening: string, body: Template, otherwise: Template = []): string {
  const elsePart = otherwise.length > 0 ? ['{{- else }}', ...otherwise] : [];
  return [`{{- ${opening} }}`, ...body, ...elsePart, '{{- end }}'].join('\n');
}

/** One template or the other. What both begin and end with stays outside the `if`. */
export function either(condition: string, yes: Template, no: Template): Template {
  const start = sharedLength(yes, no);
  const [yesRest, noRest] = [yes.slice(start), no.slice(start)];
  const end = sharedLength(yesRest.toReversed(), noRest.toReversed());
  const onlyYes = yesRest.slice(0, yesRest.length - end);
  const onlyNo = noRest.slice(0, noRest.length - end);
  if (onlyYes.length + onlyNo.length === 0) {
    return yes;
  }
  const choice = block(`if ${condition}`, onlyYes, onlyNo);
  return [...yes.slice(0, start), choice, ...yesRest.slice(onlyYes.length)];
}

function sharedLength(a: Template, b: Template): number {
  const firstDifference = a.findIndex((piece, at) => piece !== b[at]);
  return firstDifference === -1 ? a.length : firstDifference;
}

/** One YAML document for each object. */
export function documents(objects: object[]): Template {
  return objects.flatMap((object) => ['---', ...mapping(object, '')]);
}

/** The items of a list. */
export function sequence(items: unknown[], indent: string): Template {
  return items.flatMap((item) => {
    const hole = repeatedBy(item);
    if (hole?.kind === 'items') {
      return block(`range ${hole.expression}`, [`${indent}- {{ toJson . }}`]);
    }
    const lines = listItem(item, indent);
    return hole ? block(`range ${hole.expression}`, lines) : lines;
  });
}

function listItem(item: unknown, indent: string): Template {
  if (!hasHole(item)) {
    return plain([item], indent);
  }
  if (!isMap(item)) {
    return [`${indent}- ${action(item)}`];
  }
  const [first = '', ...rest] = mapping(item, `${indent}  `);
  const isBlock = first.startsWith('{{');
  return isBlock ? [`${indent}-`, first, ...rest] : [`${indent}- ${first.trimStart()}`, ...rest];
}

/** The hole that makes several items of this one. One in a deeper list repeats an item there. */
function repeatedBy(item: unknown): Hole | undefined {
  if (isMap(item)) {
    return Object.entries(item).flat().map(repeatedBy).find(Boolean);
  }
  const hole = holeAt(item);
  return hole?.kind === 'each' || hole?.kind === 'items' ? hole : undefined;
}

function mapping(object: object, indent: string): Template {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  const keys = entries.map(([key]) => key);
  const holeIndex = keys.findIndex((key) => holeAt(key));
  const given = holeAt(keys[holeIndex])?.expression;
  return entries.flatMap(([key, value], at) => {
    if (at < holeIndex) {
      const lookUp = `dig ${JSON.stringify(key)} ${JSON.stringify(value)} ${given}`;
      return `${indent}${key}: {{ ${lookUp} | toJson }}`;
    }
    if (at === holeIndex) {
      const written = keys.toSpliced(at, 1).map((each) => JSON.stringify(each));
      const opening = `range $key, $value := omit ${given} ${written.join(' ')}`;
      return block(opening, [`${indent}{{ toJson $key }}: {{ toJson $value }}`]);
    }
    return field(key, value, indent);
  });
}

function field(key: string, value: unknown, indent: string): Template {
  if (!hasHole(value)) {
    return plain({ [key]: value }, indent);
  }
  const hole = soleHole(value);
  if (hole && ['optional', 'items', 'entries'].includes(hole.kind)) {
    return [block(`with ${hole.expression}`, [`${indent}${key}: {{ toJson . }}`])];
  }
  if (Array.isArray(value)) {
    const lines = [`${indent}${key}:`, ...sequence(value, `${indent}  `)];
    return hole ? [block(`if ${hole.expression}`, lines)] : lines;
  }
  return isMap(value)
    ? [`${indent}${key}:`, ...mapping(value, `${indent}  `)]
    : [`${indent}${key}: ${action(value)}`];
}

/** The hole that gives all of a value, which is therefore empty when the hole is. */
function soleHole(value: unknown): Hole | undefined {
  if (Array.isArray(value)) {
    return value.length === 1 ? repeatedBy(value[0]) : undefined;
  }
  if (isMap(value)) {
    const keys = Object.keys(value);
    return keys.length === 1 ? holeAt(keys[0]) : undefined;
  }
  return holeAt(value);
}

/** The action that prints a hole, or a text with holes in it. */
function action(value: unknown): string {
  const parts = typeof value === 'string' ? value.split(HOLE_PATTERN).filter(Boolean) : [value];
  const terms = parts.map((part) => {
    const hole = holeAt(part);
    return hole?.kind === 'each' ? '.' : (hole?.expression ?? JSON.stringify(part));
  });
  return `{{ ${terms.length > 1 ? 'print ' : ''}${terms.join(' ')} | toJson }}`;
}

/** YAML that Helm must leave as it is, although alerts and dashboards have `{{` of their own. */
function plain(value: unknown, indent: string): Template {
  const text = stringify(value, YAML).replaceAll('{{', '{{ "{{" }}');
  return text
    .trimEnd()
    .split('\n')
    .map((line) => line && indent + line);
}

function isMap(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
