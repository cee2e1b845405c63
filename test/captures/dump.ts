/** A table that has rows, with each value as the SQL text that the dump gives it. */
export interface DumpedTable {
  name: string;
  columns: string[];
  rows: string[][];
}

const VALUE = /'(?:[^'\\]|\\.)*'|[^,()';]+/g;

/** Reads the output of mariadb-dump, which has a line for each column and for each row. */
export function dumpedTables(dump: string): DumpedTable[] {
  const tables = dump
    .split(/^CREATE TABLE /m)
    .slice(1)
    .map((section) => ({
      name: section.slice(1, section.indexOf('`', 1)),
      columns: section.match(/(?<=^ {2}`)\w+/gm) ?? [],
      rows: (section.match(/^\(.*/gm) ?? []).map((line) => line.match(VALUE) ?? []),
    }));
  return tables.filter(({ rows }) => rows.length > 0);
}
