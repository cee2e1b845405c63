import { execFile } from 'node:child_process';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Connection, createConnection, type RowDataPacket } from 'mysql2/promise';
import { findProgram, freePort, scratchFolder, startProgram } from '../cluster/programs.ts';
import { waitFor } from '../cluster/wait.ts';
import { readCapture } from './capture.ts';
import { type Certificates, writeCertificates } from './certificates.ts';

/** A copy of a capture's SQL that a test has to itself. */
export interface Schema {
  name: string;
  /** A connection URL in Neutron's form, for a user who can only SELECT. */
  url: string;
  /** The same for a user who can do anything in this schema, as Neutron's own can. */
  adminUrl: string;
  /** Runs statements as root, always on the same connection. */
  query(sql: string, values?: unknown[]): Promise<RowDataPacket[]>;
}

/** A running MariaDB. */
export interface Mariadb extends AsyncDisposable {
  port: number;
  /** With `tls`, the client's files. The URLs name them too. */
  certificates?: Certificates;
  load(capture: string): Promise<Schema>;
  stop(): Promise<void>;
}

// The characters make a client prove that it decodes the URL.
const PASSWORD = 'p@ss:w/rd%';

// Nothing here has to survive a crash, and a capture creates over a hundred tables.
const QUICK = [
  '--innodb-flush-log-at-trx-commit=0',
  '--innodb-flush-method=nosync',
  '--innodb-doublewrite=0',
  '--innodb-file-per-table=0',
  '--innodb-stats-persistent=0',
  '--innodb-use-native-aio=0',
  '--innodb-log-file-size=32M',
  // For a grown capture. Memory is taken only as it is used.
  '--innodb-buffer-pool-size=1G',
  '--debug-no-sync',
  '--skip-name-resolve',
];

/** Starts an empty server on loopback. With `tls`, it refuses clients without a certificate. */
export async function startMariadb({ tls = false } = {}): Promise<Mariadb> {
  await using parts = new AsyncDisposableStack();
  const folder = scratchFolder();
  parts.defer(() => folder.remove());
  const common = ['--no-defaults', `--datadir=${join(folder.path, 'data')}`, ...QUICK];
  // Servers that share a folder for temporary tables remove each other's.
  common.push(`--tmpdir=${folder.path}`);
  if (userInfo().uid === 0) {
    common.push('--user=root');
  }
  await promisify(execFile)(findProgram('mariadb-install-db'), [
    ...common,
    '--auth-root-authentication-method=normal',
    '--skip-test-db',
  ]);

  const port = await freePort();
  const socketPath = join(folder.path, 'socket');
  const pems = tls ? await writeCertificates(folder.path, 'localhost', '127.0.0.1') : undefined;
  const flags = [
    ...common,
    '--bind-address=127.0.0.1',
    `--port=${port}`,
    `--socket=${socketPath}`,
    '--max-allowed-packet=1G',
    ...Object.entries(pems?.server ?? {}).map(([name, path]) => `--ssl-${name}=${path}`),
  ];
  const server = startProgram('mariadbd', flags, folder.path);
  parts.defer(() => server.stop());

  const connections: Connection[] = [];
  parts.defer(() => connections.forEach((connection) => connection.destroy()));
  const connect = async (): Promise<Connection> => {
    const connection = await createConnection({
      socketPath,
      user: 'root',
      multipleStatements: true,
      dateStrings: true,
    });
    connections.push(connection);
    return connection;
  };
  const root = await waitFor('mariadbd to answer', connect, { signal: server.ended });
  for (const user of ['reader', 'neutron']) {
    const requirement = tls ? 'X509' : 'NONE';
    await root.query(`CREATE USER ? IDENTIFIED BY ? REQUIRE ${requirement}`, [user, PASSWORD]);
  }

  let loaded = 0;
  const owned = parts.move();
  return {
    port,
    certificates: pems?.client,
    async load(capture) {
      const name = `neutron${++loaded}`;
      const connection = await connect();
      await connection.query(`
        CREATE DATABASE ${name}; USE ${name};
        GRANT SELECT ON ${name}.* TO reader; GRANT ALL ON ${name}.* TO neutron`);
      await connection.query(readCapture(capture, 'neutron.sql').toString());
      return {
        name,
        url: connectionUrl('reader', port, name, pems?.client),
        adminUrl: connectionUrl('neutron', port, name, pems?.client),
        query: async (sql, values) => (await connection.query<RowDataPacket[]>(sql, values))[0],
      };
    },
    stop: () => owned.disposeAsync(),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

function connectionUrl(user: string, port: number, schema: string, tls?: Certificates): string {
  const options = new URLSearchParams({ charset: 'utf8' });
  for (const [name, path] of Object.entries(tls ?? {})) {
    options.set(`ssl_${name}`, path);
  }
  const password = encodeURIComponent(PASSWORD);
  return `mysql+pymysql://${user}:${password}@127.0.0.1:${port}/${schema}?${options.toString()}`;
}
