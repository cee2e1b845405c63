// With an old etcd, the API server cannot answer a live list from its cache. It then decodes every
// Neutron for each list of some of them, and a large fleet takes hours to install.
import { execFileSync } from 'node:child_process';
import { findProgram } from '../cluster/programs.ts';
import { progress } from './stage.ts';

const SIZE_WITHOUT_CACHE = 100;

/** The version of the embedded cluster's etcd, such as `3.4.16`. */
export function etcdVersion(): string {
  // etcd 3.4 asks for consent on Arm.
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch };
  const said = execFileSync(findProgram('etcd'), ['--version'], { encoding: 'utf8', env });
  return /\d+\.\d+\.\d+/.exec(said)?.[0] ?? said;
}

/** Kubernetes trusts its cache from these versions on. */
function allowsListsFromCache(version: string): boolean {
  const oldest = version.startsWith('3.4.') ? '3.4.31' : '3.5.13';
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}

/** The size of the large fleet: the wanted one, unless that would take hours with this etcd. */
export function feasibleSize(wanted: number, version: string): number {
  if (allowsListsFromCache(version)) {
    return wanted;
  }
  progress(
    `etcd ${version} is too old for ${wanted} Neutrons, so the large fleet has ${SIZE_WITHOUT_CACHE}. ` +
      'Put etcd 3.5.13 or later on PATH, or insist with --size',
  );
  return SIZE_WITHOUT_CACHE;
}
