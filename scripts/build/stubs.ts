import type { Plugin } from 'esbuild';

/** An import of client-node's KubeConfig that a bundle does without. */
export interface Stub {
  module: string;
  exports: string[];
  /** What a user who runs into it was trying to use. */
  feature: string;
}

/** We send requests ourselves, and need client-node only for credentials. */
export const apiClasses: Stub[] = [
  { module: 'undici', exports: ['Agent', 'ProxyAgent'], feature: "client-node's HTTP client" },
  { module: 'socks', exports: ['SocksClient'], feature: "client-node's HTTP client" },
  {
    module: './gen/index.js',
    exports: ['createConfiguration', 'ServerConfiguration'],
    feature: "client-node's API",
  },
];

/**
 * What would cost every cold start for the sake of a kubeconfig on a workstation. HTTP proxies are
 * cheap, and stay.
 */
export const workstationSupport: Stub[] = [
  {
    module: 'socks-proxy-agent',
    exports: ['SocksProxyAgent'],
    feature: 'a SOCKS proxy-url (an HTTP one works)',
  },
  { module: 'jsonpath-plus', exports: ['JSONPath'], feature: 'the gcp or azure auth-provider' },
  {
    module: 'openid-client',
    exports: ['discovery', 'refreshTokenGrant', 'customFetch'],
    feature: 'the oidc auth-provider',
  },
];

function source({ exports, feature }: Stub): string {
  const message = JSON.stringify(
    `the kubeconfig needs ${feature}, which this program is built without`,
  );
  return exports
    .map((name) => `export function ${name}() { throw new Error(${message}); }`)
    .join('\n');
}

/**
 * Replaces these imports of client-node with functions that throw. One that it gains in an update
 * fails the build.
 */
export function stubbing(stubs: Stub[]): Plugin {
  const sources = new Map(stubs.map((stub) => [stub.module, source(stub)]));
  const escaped = stubs.map(({ module }) => module.replaceAll('.', '\\.'));
  return {
    name: 'stubs',
    setup(build) {
      build.onResolve({ filter: new RegExp(`^(${escaped.join('|')})$`) }, ({ path, importer }) =>
        /@kubernetes.client-node/.test(importer) ? { path, namespace: 'stub' } : undefined,
      );
      build.onLoad({ filter: /./, namespace: 'stub' }, ({ path }) => ({
        contents: sources.get(path),
      }));
    },
  };
}
