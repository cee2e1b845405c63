/**
 * Serves captures of real clouds from a real MariaDB and ovsdb-server, on free ports of loopback.
 * No server outlives the process that started it. `make database-servers` fetches the programs.
 *
 * Start one MariaDB for a file of tests. Each test then loads a schema and starts a Northbound.
 */
export { captureFolder } from './capture.ts';
export type { Certificates } from './certificates.ts';
export { type Mariadb, type Schema, startMariadb } from './mariadb.ts';
export { type Member, type Northbound, startNorthbound } from './northbound.ts';
