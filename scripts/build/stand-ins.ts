// Libraries load much at every start that a pod never uses. A bundle has a few lines in its place.
import type { Plugin } from 'esbuild';

/** What some libraries get in place of the modules that they import. */
export interface StandIns {
  /** Matches the paths of those libraries' files. */
  importers: RegExp;
  /** The CommonJS source that stands in, by the imported name. */
  modules: Record<string, string>;
}

/** A function that fails by name if a library does turn out to call it. */
const absent = (feature: string): string =>
  `module.exports = function () { throw new Error("this program is built without ${feature}"); };`;

/** A module of Node that is loaded when one of its exports is first read. */
const onFirstUse = (name: string): string =>
  `module.exports = Object.create(new Proxy({}, {
    get: (_, key) => key === '__esModule' ? undefined : process.getBuiltinModule('${name}')[key],
  }));`;

const logger: StandIns = {
  importers: /node_modules.(pino|sonic-boom)/,
  modules: {
    // Transports run in a worker thread. We log to standard output.
    'thread-stream': absent('pino transports'),
    module: absent('pino transports'),
    // The rest of this module reads the clock while it loads, which a snapshot would keep.
    './lib/time': `exports.nullTime = () => '';
      exports.epochTime = () => ',"time":' + Date.now();
      exports.isoTime = () => ',"time":"' + new Date().toISOString() + '"';`,
    // All that pino asks of these two.
    worker_threads: 'exports.isMainThread = true;',
    assert: 'module.exports = (holds, message) => { if (!holds) throw new Error(message); };',
  },
};

const kubeconfig: StandIns = {
  importers: /node_modules.@kubernetes/,
  modules: {
    // Only an exec plugin needs it.
    'node:child_process': onFirstUse('child_process'),
    // Only a proxy needs these, and they extend classes of `http`, which a snapshot loads late.
    hpagent: ['HttpProxyAgent', 'HttpsProxyAgent']
      .map(
        (name) =>
          `exports.${name} = function (options) { return new (require('hpagent').${name})(options); };`,
      )
      .join('\n'),
  },
};

/**
 * The bundled framework serves only behind server.ts, which has read each body already, and
 * target.ts answers with Node's own methods. So of Express only the routing runs, and `send` for a
 * stray exception.
 */
const framework: StandIns = {
  importers: /node_modules.(express|@google-cloud.functions-framework)\b/,
  modules: {
    'body-parser': `const parser = () => (request, response, next) => next();
      module.exports = { json: parser, raw: parser, text: parser, urlencoded: parser };`,
    'proxy-addr': 'exports.compile = () => () => false;',
    accepts: absent("Express's content negotiation"),
    'type-is': absent("Express's content negotiation"),
    'content-disposition': absent("Express's downloads"),
    cookie: absent("Express's cookies"),
    'cookie-signature': absent("Express's cookies"),
    etag: absent("Express's ETags"),
    qs: absent("Express's extended query parser"),
    send: absent("Express's static files"),
    'serve-static': absent("Express's static files"),
    domain: `module.exports = require('./domain.ts');`,
    minimist: absent("the framework's command line"),
  },
};

/** The three that Express's `send` chooses from, out of 2,500. */
const mediaTypes: StandIns = {
  importers: /node_modules.mime-types/,
  modules: {
    'mime-db': `module.exports = {
      'application/json': { charset: 'UTF-8', extensions: ['json'] },
      'application/octet-stream': { extensions: ['bin'] },
      'text/html': { extensions: ['html'] },
    };`,
  },
};

/** `debug` would load Node's terminal support, and read the environment before a snapshot. */
const debugging: StandIns = {
  importers: /node_modules.(express|router|finalhandler)\b/,
  modules: { debug: 'module.exports = () => () => {};' },
};

/** The bridge serves its own few metrics, from one process. */
const metrics: StandIns = {
  importers: /node_modules.prom-client.index/,
  modules: {
    './lib/cluster': absent("prom-client's cluster support"),
    './lib/defaultMetrics': absent("prom-client's default metrics"),
    './lib/pushgateway': absent("prom-client's Pushgateway"),
    './lib/summary': absent("prom-client's summaries"),
  },
};

const all = [logger, kubeconfig, framework, mediaTypes, debugging, metrics];

/** Puts the stand-ins into a bundle. */
export const standingIn: Plugin = {
  name: 'stand-ins',
  setup(build) {
    for (const [index, { importers, modules }] of all.entries()) {
      const namespace = `stand-in-${index}`;
      const names = Object.keys(modules).map((name) => name.replaceAll('.', '\\.'));
      const filter = new RegExp(`^(${names.join('|')})$`);
      build.onResolve({ filter }, ({ path, importer }) =>
        importers.test(importer) ? { path, namespace } : undefined,
      );
      build.onLoad({ filter, namespace }, ({ path }) => ({
        contents: modules[path],
        resolveDir: import.meta.dirname,
      }));
    }
  },
};
