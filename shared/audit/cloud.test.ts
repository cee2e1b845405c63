import { describe, expect, it } from 'vitest';
import { cloudOf, parseConfig } from './cloud.ts';

const SQL = 'mysql+pymysql://neutron:secret@db/neutron';
const cloudWith = (text: string, env = {}) => {
  const base = `[database]\nconnection = ${SQL}\n[ovn]\novn_nb_connection = tcp:nb:6641\n`;
  return cloudOf(parseConfig([{ name: 'neutron.conf', text: base + text }], env), {});
};
const sqlOf = async (url: string) => (await cloudWith('', { OS_DATABASE__CONNECTION: url })).sql;

describe("the database's URL", () => {
  it.each([
    [
      SQL,
      {
        host: 'db',
        port: 3306,
        user: 'neutron',
        password: 'secret',
        database: 'neutron',
        ssl: undefined,
      },
    ],
    ['mysql://n:a%40b%@db:3307/n?charset=utf8', { port: 3307, password: 'a@b%' }],
    ['mysql+pymysql://n:a/b?c#d@e@db/n', { host: 'db', password: 'a/b?c#d@e' }],
    ['mysql+pymysql://n:a$$b@[2001:db8::1]:3306/n', { host: '2001:db8::1', password: 'a$b' }],
    ['mysql+pymysql://n@/n?unix_socket=/run/mysqld.sock', { socketPath: '/run/mysqld.sock' }],
    [`${SQL}?ssl_verify_cert=true`, { ssl: { rejectUnauthorized: true, verifyIdentity: false } }],
    [
      `${SQL}?ssl_verify_identity=True`,
      { ssl: { rejectUnauthorized: true, verifyIdentity: true } },
    ],
  ])('%s is read as SQLAlchemy does', async (url, address) => {
    expect(await sqlOf(url)).toMatchObject(address);
  });

  it.each([
    ['postgresql://n:secret@db/n', 'only MariaDB and MySQL'],
    ['mysql+pymysql://n:secret@db', 'does not have the form'],
    ['mysql+pymysql://n:secret@db:99999/n', 'no valid port'],
    ['mysql+pymysql://n:my$secret@db/n', 'Write $$'],
    [`${SQL}?read_default_file=/etc/my.cnf`, 'read_default_file'],
  ])('%s is refused without being quoted', async (url, cause) => {
    const error = await sqlOf(url).catch(String);
    expect(error).toContain(cause);
    expect(error).not.toContain('secret');
  });
});

it("reads a cluster's members, and other options that a value refers to", async () => {
  const { northbound } = await cloudWith(
    'ovn_nb_connection = tcp:$my_ip:6641, TCP:[::1]:6641,cid:x\n[DEFAULT]\nmy_ip = 10.0.0.1\n',
  );
  expect(northbound.remotes).toMatchObject([
    { host: '10.0.0.1', port: 6641 },
    { host: '::1', transport: 'tcp' },
  ]);
});

it.each([
  ['ovn_nb_connection = nb:6641', '"nb:6641" is no OVSDB address'],
  ['ovn_nb_connection = ssl:nb:6641', 'needs --private-key, or [ovn] ovn_nb_private_key'],
  ['just words', 'neutron.conf is no config file of Neutron: line 5'],
])('names what is wrong with "%s"', async (text, cause) => {
  await expect(async () => cloudWith(text)).rejects.toThrow(cause);
});

it('knows only the options that the config sets', async () => {
  const { options } = await cloudWith(
    'ovn_router_indirect_snat = False\ndns_servers = 10.0.0.1, 10.0.0.2\n[ml2]\nextension_drivers = qos,port_security\n',
  );
  expect(options).toEqual({
    indirectSnat: false,
    dnsServers: ['10.0.0.1', '10.0.0.2'],
    portSecurity: true,
  });
});
