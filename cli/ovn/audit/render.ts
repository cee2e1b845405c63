// The words of an audit's report, and of what a repair or an undo has done.
import {
  type AuditFinding,
  type AuditReport,
  type Severity,
  severities,
} from '#shared/api/audit-report.ts';
import type { RepairOutcome, UndoOutcome } from '#shared/api/undo-record.ts';
import { counted, paragraph, type Screen, sections } from '../../terminal/layout.ts';
import { clean, type Style } from '../../terminal/text.ts';

/** Without `--all`, each list stops after this many entries. */
const LISTED = 25;

const severityStyles: Record<Severity, Style> = {
  security: 'red',
  connectivity: 'yellow',
  tidiness: 'dim',
};

const headings: Record<Severity, string> = {
  security: 'Security: traffic can pass that should not',
  connectivity: 'Connectivity: traffic may not arrive',
  tidiness: 'Tidiness: outdated values, which are no drift',
};

const remedyNotes: Record<AuditFinding['remedy'], string | undefined> = {
  repair: undefined,
  maintenance: "a repair hands it to Neutron's maintenance task",
  utility: "only Neutron's sync utility can rebuild it",
  person: 'no repair acts on it',
};

/**
 * A report for people: the verdict, the findings with the worst first, and what it does not cover.
 */
export function auditLines(
  report: AuditReport,
  screen: Screen,
  { all = false }: { all?: boolean } = {},
): string[] {
  const { totals } = report;
  const list = <Item>(
    heading: string,
    items: Item[],
    total: number,
    linesOf: (item: Item) => string[],
  ): string[] => {
    const listed = all ? items : items.slice(0, LISTED);
    const how =
      listed.length < items.length ? '; --all lists them' : ', for which the report had no room';
    const rest = total > listed.length ? [`  and ${total - listed.length} more${how}`] : [];
    return total === 0 ? [] : [`${heading} (${total})`, ...listed.flatMap(linesOf), ...rest];
  };
  const bySeverity = severities.map((severity) =>
    list(
      screen.paint(severityStyles[severity], headings[severity]),
      report.findings.filter((finding) => finding.severity === severity),
      totals[severity],
      (finding) => findingLines(finding, screen),
    ),
  );
  return sections(
    [...headline(report, screen), screen.paint('dim', `Report ${report.id}${coverage(report)}`)],
    ...bySeverity,
    list(
      "Pending: Neutron has yet to write these objects' last change",
      report.pending,
      totals.pending,
      ({ summary }) => paragraph(summary, screen, 2),
    ),
    list(
      'Rows of other software, which are left alone',
      report.foreign,
      totals.foreign,
      ({ table, name, owner }) => [clean(`  ${table} ${name}${owner ? ` (${owner})` : ''}`)],
    ),
    list('Not compared', report.notCompared, report.notCompared.length, (what) =>
      paragraph(what, screen, 2),
    ),
  );
}

function headline({ verdict, totals, doubt }: AuditReport, screen: Screen): string[] {
  const { paint } = screen;
  switch (verdict) {
    case 'in-sync': {
      const butFor =
        totals.pending > 0 ? `, but for ${counted(totals.pending, 'pending difference')}` : '';
      return [
        `${paint('green', '✓ in-sync')}: OVN's Northbound database is as Neutron asks${butFor}`,
      ];
    }
    case 'drift':
      return [
        `${paint('red', '✗ drift')}: ${counted(totals.security, 'finding')} of security, and ${totals.connectivity} of connectivity`,
      ];
    case 'inconclusive':
      return [
        `${paint('yellow', '? inconclusive')}: the audit proves neither drift nor agreement`,
        ...paragraph(`${doubt?.message} (${doubt?.reason})`, screen),
      ];
  }
}

function coverage({ verdict, compared }: AuditReport): string {
  const { network = 0, port = 0, router = 0, rule = 0 } = compared;
  const counts = `${counted(network, 'network')}, ${counted(port, 'port')}, ${counted(router, 'router')} and ${counted(rule, 'rule')}`;
  return verdict === 'inconclusive' ? '' : `, of ${counts}`;
}

/** One finding, with each field as expected and as found. */
export function findingLines(finding: AuditFinding, screen: Screen): string[] {
  const { summary, fields, key, project, state, remedy } = finding;
  const notes = [
    `finding ${key}`,
    project && `project ${project}`,
    state === 'foreign' && 'a foreign row',
    remedyNotes[remedy],
  ];
  return [
    ...paragraph(summary, screen, 2),
    ...fields.flatMap(({ field, expected, found }) => [
      clean(`    ${field}`),
      clean(`      expected  ${expected}`),
      clean(`      found     ${found}`),
    ]),
    screen.paint('dim', `    ${notes.filter(Boolean).join(', ')}`),
  ];
}

type Outcome = RepairOutcome | UndoOutcome;

const resultMarks: Record<Outcome['result'], [Style, string]> = {
  mended: ['green', '✓'],
  undone: ['green', '✓'],
  'handed-over': ['cyan', '→'],
  unchanged: ['dim', '-'],
  overtaken: ['yellow', '?'],
  refused: ['red', '✗'],
  failed: ['red', '✗'],
};

/** What became of each finding. */
export function outcomeLines(outcomes: readonly Outcome[], screen: Screen): string[] {
  return outcomes.flatMap(({ result, summary, message }) => {
    const [style, mark] = resultMarks[result];
    const reason = message === undefined ? [] : paragraph(message, screen, 4);
    return [
      `${screen.paint(style, `${mark} ${result.replace('-', ' ')}`)}: ${clean(summary)}`,
      ...reason,
    ];
  });
}
