import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { findProgram, freePort, scratchFolder, startProgram } from '../cluster/programs.ts';
import { waitFor } from '../cluster/wait.ts';
import { readCapture } from './capture.ts';
import { type Certificates, writeCertificates } from './certificates.ts';

const resultsSchema = z.array(
  z
    .looseObject({
      rows: z.array(z.record(z.string(), z.unknown())).optional(),
      error: z.string().optional(),
    })
    .nullable(),
);

/** The answer to each operation of a transaction. A `select` has `rows`. */
export type Results = z.infer<typeof resultsSchema>;

/** One ovsdb-server. */
export interface Member {
  address: string;
  stop(): Promise<void>;
}

/** A running copy of a capture's Northbound database. */
export interface Northbound extends AsyncDisposable {
  /** `tcp:127.0.0.1:PORT` or `ssl:…`, and a list with commas for a cluster. */
  address: string;
  /** With `tls`, the client's files. As in most clouds, the server's certificate names no host. */
  certificates?: Certificates;
  members: Member[];
  /** Waits until a running member leads. */
  leader(): Promise<Member>;
  /** Runs one transaction without the product's client, and throws if it fails. */
  transact(...operations: object[]): Promise<Results>;
  stop(): Promise<void>;
}

interface Server extends Member {
  socket: string;
  ended: AbortSignal;
}

/** Serves a copy of a capture on loopback, from one server or from a Raft cluster of three. */
export async function startNorthbound(
  capture: string,
  { tls = false, members = 1 }: { tls?: boolean; members?: 1 | 3 } = {},
): Promise<Northbound> {
  await using parts = new AsyncDisposableStack();
  const folder = scratchFolder();
  parts.defer(() => folder.remove());
  writeFileSync(join(folder.path, 'nb.db'), readCapture(capture, 'nb.db'));
  const pems = tls ? await writeCertificates(folder.path, 'ovn-central') : undefined;

  const servers: Server[] = [];
  for (const file of members === 1 ? ['nb.db'] : await writeCluster(folder.path)) {
    const server = await startServer(folder.path, file, pems?.server);
    parts.defer(() => server.stop());
    servers.push(server);
  }
  for (const server of servers) {
    const serves = async (): Promise<boolean> => (await stateOf(server))?.connected === true;
    await waitFor('ovsdb-server to answer', serves, { signal: server.ended });
  }

  const leader = (): Promise<Server> =>
    waitFor('a member to lead', async () => {
      const running = servers.filter(({ ended }) => !ended.aborted);
      const states = await Promise.all(running.map(stateOf));
      return running[states.findIndex((state) => state?.leader === true)];
    });
  const owned = parts.move();
  return {
    address: servers.map(({ address }) => address).join(','),
    certificates: pems?.client,
    members: servers,
    leader,
    transact: async (...operations) => transact(await leader(), 'OVN_Northbound', operations),
    stop: () => owned.disposeAsync(),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** Turns `nb.db` into the files of three members, which talk over Unix sockets. */
async function writeCluster(folder: string): Promise<string[]> {
  const tool = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(findProgram('ovsdb-tool'), args, { cwd: folder });
  const raft = (member: string): string => `unix:${join(folder, `${member}.raft`)}`;
  await tool('create-cluster', 'a.db', 'nb.db', raft('a'));
  for (const member of ['b', 'c']) {
    await tool('join-cluster', `${member}.db`, 'OVN_Northbound', raft(member), raft('a'));
  }
  return ['a.db', 'b.db', 'c.db'];
}

async function startServer(folder: string, file: string, tls?: Certificates): Promise<Server> {
  const port = await freePort();
  const protocol = tls ? 'ssl' : 'tcp';
  const socket = join(folder, `${file}.socket`);
  const flags = [
    file,
    `--remote=p${protocol}:${port}:127.0.0.1`,
    `--remote=punix:${socket}`,
    `--unixctl=${join(folder, `${file}.ctl`)}`,
    '--verbose=syslog:off',
    ...(tls
      ? [`--ca-cert=${tls.ca}`, `--certificate=${tls.cert}`, `--private-key=${tls.key}`]
      : []),
  ];
  const program = startProgram(file, flags, folder, {
    path: findProgram('ovsdb-server'),
    env: { OVS_RUNDIR: folder },
  });
  return { ...program, address: `${protocol}:127.0.0.1:${port}`, socket };
}

async function stateOf(server: Server): Promise<Record<string, unknown> | undefined> {
  const where = [['name', '==', 'OVN_Northbound']];
  const select = { op: 'select', table: 'Database', where, columns: ['connected', 'leader'] };
  const [result] = await transact(server, '_Server', [select]);
  return result?.rows?.[0];
}

async function transact(server: Server, database: string, operations: object[]): Promise<Results> {
  const connection = connect(server.socket).setEncoding('utf8');
  connection.write(
    JSON.stringify({ id: 0, method: 'transact', params: [database, ...operations] }),
  );
  let text = '';
  for await (const chunk of connection) {
    text += String(chunk);
    // The server sends nothing but the one answer, which is whole once it parses.
    const answer = String(chunk).endsWith('}') ? parsed(text) : undefined;
    if (answer === undefined) {
      continue;
    }
    const results = z.object({ result: resultsSchema }).safeParse(answer).data?.result;
    if (!results || results.some((result) => result?.error)) {
      throw new Error(`The transaction failed: ${text.slice(-1000)}`);
    }
    return results;
  }
  throw new Error('ovsdb-server closed the connection');
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
