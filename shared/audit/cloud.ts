// Where a cloud's two databases are, from Neutron's own config.
import { readFile } from 'node:fs/promises';
import { parseIni } from '../config/parse-ini.ts';
import { type OvsdbAddress, parseRemotes } from '../ovsdb/address.ts';
import { isTrue, type MappingOptions } from './options.ts';
import { parseSqlUrl, type SqlAddress } from './sql/url.ts';

/** All that an audit needs to know of a deployment. */
export interface Cloud {
  sql: SqlAddress;
  northbound: OvsdbAddress;
  options: MappingOptions;
}

/** Looks an option up. An empty value counts as none. */
export type Config = (section: string, option: string) => string | undefined;

/** The files that an `ssl:` address needs. */
export interface CertificateFiles {
  privateKey?: string;
  certificate?: string;
  caCert?: string;
}

/** What is given beside the config, and wins over it. */
export interface Overrides extends CertificateFiles {
  sql?: string;
  northbound?: string;
}

/** The cloud that these config files and variables describe. */
export async function readCloudConfig(files: string[], env: NodeJS.ProcessEnv): Promise<Cloud> {
  const texts = files.map(async (name) => ({ name, text: await readFile(name, 'utf8') }));
  return cloudOf(parseConfig(await Promise.all(texts), env), {});
}

/**
 * As in oslo.config, a later file wins, and a variable `OS_SECTION__OPTION` wins over all files.
 */
export function parseConfig(
  files: { name: string; text: string }[],
  env: NodeJS.ProcessEnv,
): Config {
  const values = new Map<string, string>();
  const variableOf = (section: string, option: string): string =>
    `OS_${section}__${option}`.toUpperCase();
  for (const { name, text } of files) {
    const parsed = parseIni(text);
    if (parsed.problem !== undefined) {
      throw new Error(`${name} is no config file of Neutron: ${parsed.problem}`);
    }
    for (const { section, option, value } of parsed.options) {
      values.set(variableOf(section, option), value);
    }
  }
  const written: Config = (section, option) => {
    const variable = variableOf(section, option);
    return (env[variable] ?? values.get(variable)) || undefined;
  };
  return (section, option) => substituted(written, section, option);
}

/** oslo.config reads `$name` as another option's value, and `$$` or `\$` as a dollar sign. */
function substituted(written: Config, section: string, option: string): string | undefined {
  const reference = /[$\\]\$|\$(?:([a-z_]\w*)|\{(?:(\w+)\.)?(\w+)\})/gi;
  const resolve = (_match: string, bare?: string, group?: string, braced?: string): string => {
    const name = bare ?? braced;
    if (name === undefined) {
      return '$';
    }
    const value = written(group ?? section, name) ?? written('DEFAULT', name);
    if (value === undefined) {
      throw new Error(
        `[${section}] ${option} refers with a $ to an option that is not set. Write $$ for a dollar sign`,
      );
    }
    return value;
  };
  return written(section, option)?.replaceAll(reference, resolve);
}

/** The cloud that a config describes. Neither address has a default. */
export async function cloudOf(config: Config, overrides: Overrides): Promise<Cloud> {
  return {
    sql: await parseSqlUrl(overrides.sql ?? configuredSqlUrl(config)),
    northbound: await northboundOf(config, overrides),
    options: mappingOptions(config),
  };
}

function configuredSqlUrl(config: Config): string {
  const url = config('database', 'connection');
  if (url === undefined) {
    throw new Error(
      "Neutron's database is not named: give --sql, or a config that has [database] connection",
    );
  }
  const parameters = config('database', 'connection_parameters');
  const separator = url.includes('?') ? '&' : '?';
  return parameters === undefined ? url : url + separator + parameters;
}

/** The Northbound database that a config describes. */
export async function northboundOf(config: Config, overrides: Overrides): Promise<OvsdbAddress> {
  const list = overrides.northbound ?? config('ovn', 'ovn_nb_connection');
  if (list === undefined) {
    throw new Error(
      'the Northbound database is not named: give --northbound, or a config that has [ovn] ovn_nb_connection, as ml2_conf.ini often does',
    );
  }
  const remotes = parseRemotes(list);
  if (remotes.every(({ transport }) => transport !== 'ssl')) {
    return { remotes };
  }
  const read = (given: string | undefined, option: string, flag: string): Promise<Buffer> => {
    const path = given ?? config('ovn', option);
    if (path === undefined) {
      throw new Error(`an ssl: address needs ${flag}, or [ovn] ${option} in the config`);
    }
    return readFile(path);
  };
  const certificates = {
    key: await read(overrides.privateKey, 'ovn_nb_private_key', '--private-key'),
    cert: await read(overrides.certificate, 'ovn_nb_certificate', '--certificate'),
    ca: await read(overrides.caCert, 'ovn_nb_ca_cert', '--ca-cert'),
  };
  return { remotes, certificates };
}

function mappingOptions(config: Config): MappingOptions {
  const list = (section: string, option: string): string[] | undefined =>
    config(section, option)?.match(/[^\s,]+/g) ?? undefined;
  return {
    indirectSnat: isTrue(config('ovn', 'ovn_router_indirect_snat')),
    metadata: isTrue(config('ovn', 'ovn_metadata_enabled')),
    dnsServers: list('ovn', 'dns_servers'),
    noDhcpForBaremetal: isTrue(config('ovn', 'disable_ovn_dhcp_for_baremetal_ports')),
    statelessNat: isTrue(config('ovn', 'stateless_nat_enabled')),
    activationStrategy: config('ovn', 'live_migration_activation_strategy'),
    securityGroups: isTrue(config('securitygroup', 'enable_security_group')),
    portSecurity: list('ml2', 'extension_drivers')?.includes('port_security'),
  };
}
