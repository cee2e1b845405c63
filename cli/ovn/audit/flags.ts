// The flags of `ovn audit`, `ovn repair` and `ovn undo` that name a cloud's databases in place of a
// Neutron in a cluster.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Overrides } from '#shared/audit/cloud.ts';
import { duration } from '../../flags.ts';

/** Where the databases are. */
export interface CloudFlags extends Overrides {
  configFile?: string[];
  settle?: number;
}

/** Under steady load, no change in flight was seen to last this long. */
export const DEFAULT_SETTLE_SECONDS = 5;

const HEADING = 'With no cluster:';

/** Gathers the values of a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A flag that only the forms with no cluster take. */
export function directOption(flags: string, description: string): Option {
  return new Option(flags, description).helpGroup(HEADING);
}

/** `--ttl`, for the commands that create an OVNRepair. */
export function ttlOption(): Option {
  const description =
    'delete the OVNRepair, with all that it keeps, this long after its end (default: never)';
  return new Option('--ttl <duration>', description).argParser(lifetime);
}

/** Parses a number of days such as `7d`, or a shorter duration, into seconds. */
function lifetime(text: string): number {
  const [, days] = /^([1-9]\d{0,3})d$/.exec(text) ?? [];
  try {
    return days ? Number(days) * 86_400 : duration(text);
  } catch {
    throw new InvalidArgumentError('Give a number of days such as 7d, or a duration of up to 24h.');
  }
}

/** Adds the flags that lead to the Northbound database. */
export function addNorthboundOptions(command: Command): Command {
  const configFile =
    "a config file of Neutron's, for the addresses, certificates and options; may be repeated";
  return command
    .addOption(
      directOption(
        '--northbound <address>',
        "OVN's Northbound database, such as tcp:10.0.0.1:6641; a cluster's members with commas",
      ),
    )
    .addOption(directOption('--config-file <file>', configFile).argParser(repeated))
    .addOption(directOption('--private-key <file>', "the client's key, for an ssl: address"))
    .addOption(
      directOption('--certificate <file>', "the client's certificate, for an ssl: address"),
    )
    .addOption(directOption('--ca-cert <file>', "the CA's certificate, for an ssl: address"));
}

/** Adds the flags that lead to both databases, and `--settle`. */
export function addCloudOptions(command: Command): Command {
  const sql =
    "Neutron's database, as in its [database] connection; --config-file keeps the password off the command line";
  const settle = `how long a difference must last to count (default: ${DEFAULT_SETTLE_SECONDS}s)`;
  command.addOption(directOption('--sql <url>', sql));
  return addNorthboundOptions(command).addOption(
    directOption('--settle <duration>', settle).argParser(settleTime),
  );
}

/** Parses a time such as `0`, `500ms`, `5s` or `1m` into seconds. */
function settleTime(text: string): number {
  const [, amount, unit = 's'] = /^(\d+(?:\.\d+)?)(ms|s|m)?$/.exec(text) ?? [];
  const seconds = Number(amount) * ({ ms: 0.001, m: 60 }[unit] ?? 1);
  if (seconds <= 600) {
    return seconds;
  }
  throw new InvalidArgumentError('Give a duration from 0s to 10m, such as 500ms or 5s.');
}

/**
 * Makes sure that a command line has one of the two forms, and only that form's flags.
 * `clusterOnly` names the flags that need a Neutron in a cluster.
 */
export function requireOneForm(
  command: Command,
  name: string | undefined,
  clusterOnly: string[],
): void {
  const given = command.options.filter(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  const direct = given.find(({ helpGroupHeading }) => helpGroupHeading === HEADING);
  if (name !== undefined && direct) {
    command.error(
      `error: ${direct.long} is for a deployment with no cluster, so leave out the name "${name}"`,
    );
  }
  if (name === undefined && !direct) {
    command.error(
      "error: give a Neutron's name, or --config-file, or the addresses of its databases",
    );
  }
  const misplaced = given.find(({ long = '' }) => clusterOnly.includes(long));
  if (name === undefined && misplaced) {
    command.error(`error: ${misplaced.long} needs the name of a Neutron in a cluster`);
  }
}
