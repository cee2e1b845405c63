// Stands in for the cluster's DNS: the bridge has one URL for all functions, so each function gets
// a loopback address, and all listen on the same port.
import { type FunctionName, functionNames } from '../../functions/index.ts';

/** The loopback address of a function. */
export const addressOf = (name: FunctionName): string =>
  `127.0.0.${10 + functionNames.indexOf(name)}`;

/** The bridge's `FUNCTION_URL` for a port. */
export const functionUrl = (port: number): string => `http://{function}:${port}`;

const addresses = Object.fromEntries(functionNames.map((name) => [name, addressOf(name)]));

/** A module for the bridge's `--import`, which resolves the name of each function. */
export const resolver = `data:text/javascript,import dns from 'node:dns';
  const { lookup } = dns;
  dns.lookup = (name, ...rest) => lookup((${JSON.stringify(addresses)})[name] ?? name, ...rest);`;
