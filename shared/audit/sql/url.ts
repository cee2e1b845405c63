import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { connect, isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { ConnectionOptions, SslOptions } from 'mysql2/promise';
import { isTrue } from '../options.ts';

/** Where Neutron's database is, and how to log in. It holds the password. */
export type SqlAddress = ConnectionOptions;

/** As SQLAlchemy reads it. Unlike in a web address, a password may hold `/`, `?` and `#`. */
const CONNECTION_URL =
  /^(?<dialect>\w+)(?:\+\w+)?:\/\/(?:(?<user>[^:/]*)(?::(?<password>.*))?@)?(?:\[(?<ipv6>[^/?]+)\]|(?<name>[^/:?@]*))(?::(?<port>\d{1,5}))?\/(?<database>[^?@]+)(?:\?(?<query>.*))?$/s;

const FORM = 'mysql+pymysql://USER:PASSWORD@HOST:PORT/DATABASE';

/** Reads the value of Neutron's `[database] connection`. No error quotes it. */
export async function parseSqlUrl(url: string): Promise<SqlAddress> {
  const parts = CONNECTION_URL.exec(url.trim())?.groups;
  if (!parts) {
    throw new Error(`the database's URL does not have the form ${FORM}`);
  }
  const { dialect = '', user = '', password = '', database = '' } = parts;
  if (!/^(mysql|mariadb)$/i.test(dialect)) {
    throw new Error(`the database's URL is for ${dialect}; only MariaDB and MySQL can be read`);
  }
  const parameters = new URLSearchParams(parts.query);
  return {
    ...serverOf(parts, parameters),
    user: unescape(user),
    password: asPyMySqlSends(unescape(password)),
    database: unescape(database),
    ssl: await tlsOf(parameters),
  };
}

/**
 * PyMySQL sends a password as Latin-1, so a URL that works for Neutron spells each byte of a UTF-8
 * password as a character of its own. mysql2 sends UTF-8, and needs the password itself.
 */
function asPyMySqlSends(password: string): string {
  const bytes = Buffer.from(password, 'latin1');
  return bytes.toString('latin1') === password && isUtf8(bytes) ? bytes.toString() : password;
}

function serverOf(
  { ipv6, name, port = '3306' }: Record<string, string | undefined>,
  parameters: URLSearchParams,
): SqlAddress {
  const socketPath = parameters.get('unix_socket');
  if (socketPath) {
    return { socketPath };
  }
  const host = ipv6 ?? name;
  if (!host || Number(port) > 65_535) {
    throw new Error(`the database's URL has no host, or no valid port; its form is ${FORM}`);
  }
  const server = { host, port: Number(port) };
  // mysql2 tells Node no name for an IP address, and Node would then check a certificate for
  // "localhost". It takes the name from the socket's `_host`.
  const stream = (): Socket => Object.assign(connect(server).setNoDelay(), { _host: host });
  return isIP(host) ? { ...server, stream } : server;
}

/** PyMySQL's parameters. Given a CA, it checks the chain and the name unless told otherwise. */
async function tlsOf(parameters: URLSearchParams): Promise<SslOptions | undefined> {
  // Passing over one of these could send the password with less protection than was asked for.
  const unread = ['read_default_file', 'ssl_capath'].find((name) => parameters.has(name));
  if (unread) {
    throw new Error(
      `the database's URL has the parameter ${unread}, which is not read. Name the certificates with ssl_ca, ssl_cert and ssl_key`,
    );
  }
  const flag = (name: string): boolean | undefined => isTrue(parameters.get(name) ?? undefined);
  const asksForTls = parameters.keys().some((name) => /^ssl(?!_disabled)/.test(name));
  if (!asksForTls || flag('ssl_disabled')) {
    return undefined;
  }
  const ca = await fileOf(parameters, 'ssl_ca');
  const verifyIdentity = flag('ssl_verify_identity') ?? flag('ssl_check_hostname') ?? Boolean(ca);
  return {
    ca,
    cert: await fileOf(parameters, 'ssl_cert'),
    key: await fileOf(parameters, 'ssl_key'),
    rejectUnauthorized: flag('ssl_verify_cert') ?? (Boolean(ca) || verifyIdentity),
    verifyIdentity,
  };
}

async function fileOf(parameters: URLSearchParams, name: string): Promise<Buffer | undefined> {
  const path = parameters.get(name);
  return path ? readFile(path) : undefined;
}
