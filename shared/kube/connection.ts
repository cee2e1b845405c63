import { existsSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { delimiter } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { ConnectionError } from './errors.ts';

/**
 * The API server closes an idle connection after 90 s, and a request sent just then would be lost.
 */
const IDLE_SOCKET_MS = 85_000;

/** client-node reads files and builds an agent whenever it is asked for the credentials. */
const CREDENTIALS_MS = 1000;

/** One HTTP request to the API server. */
export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
}

/** What all requests to one server have in common. */
interface CommonOptions extends https.RequestOptions {
  headers: http.OutgoingHttpHeaders;
  secureContext?: SecureContext;
}

/**
 * Plain JSON over kept-alive HTTP/1.1, with credentials from client-node's KubeConfig. Its own API
 * classes open a connection per request, and rename or drop fields, such as a NetworkPolicy's
 * `from`.
 */
export class Connection {
  readonly server: string;
  readonly #config: KubeConfig;
  readonly #url: URL;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #userAgent: string;
  #tls: { from: object; context: SecureContext } | undefined;
  #common: { options: Promise<CommonOptions>; expires: number } | undefined;

  constructor(config: KubeConfig, userAgent: string) {
    const cluster = config.getCurrentCluster();
    if (!cluster) {
      throw new Error(`the kubeconfig has no cluster for context "${config.getCurrentContext()}"`);
    }
    this.server = cluster.server;
    this.#config = config;
    this.#url = new URL(cluster.server);
    this.#transport = this.#url.protocol === 'https:' ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
    this.#userAgent = userAgent;
  }

  /**
   * Sends a request and resolves with the response, whatever its status, once its head is there.
   */
  async send(request: Request): Promise<IncomingMessage> {
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    try {
      const common = await this.#commonOptions();
      const options: https.RequestOptions = {
        ...common,
        method: request.method,
        path: this.#url.pathname.replace(/\/$/, '') + request.path + queryString(request.query),
        signal: request.signal,
        headers: { ...common.headers, ...headersFor(body), ...request.headers },
      };
      return await new Promise((resolve, reject) => {
        this.#transport.request(options, resolve).on('error', reject).end(body);
      });
    } catch (error) {
      // Unusable credentials, such as a key that is no PEM, throw before anything is sent.
      throw new ConnectionError(this.server, error);
    }
  }

  /** Ends all sockets, those of open watches included. */
  close(): void {
    this.#agent.destroy();
  }

  /** The address and the credentials, which the requests of one moment share. */
  #commonOptions(): Promise<CommonOptions> {
    const now = performance.now();
    if (!this.#common || now >= this.#common.expires) {
      this.#common = { options: this.#readOptions(), expires: now + CREDENTIALS_MS };
    }
    return this.#common.options;
  }

  async #readOptions(): Promise<CommonOptions> {
    const { protocol, hostname, port, auth } = urlToHttpOptions(this.#url);
    const headers = { accept: 'application/json', 'user-agent': this.#userAgent };
    const options: CommonOptions = { protocol, hostname, port, auth, headers };
    await this.#config.applyToHTTPSOptions(options);
    return this.#config.getCurrentCluster()?.proxyUrl ? options : this.#direct(options);
  }

  /**
   * Node would parse the certificates anew for each connection, and copy them into its pool's key
   * several times for each request. Only a client certificate has to be in that key, so that a
   * renewed one gets new connections.
   */
  #direct(options: CommonOptions): CommonOptions {
    const { ca, key, ...others } = options;
    const from = { ca, key, cert: options.cert };
    if (!this.#tls || !isDeepStrictEqual(this.#tls.from, from)) {
      this.#tls = { from, context: createSecureContext(from) };
    }
    return { ...others, agent: this.#agent, secureContext: this.#tls.context };
  }
}

/** Node omits the length on DELETE, and the API server then ignores the body's preconditions. */
function headersFor(body: Buffer | undefined): http.OutgoingHttpHeaders {
  return body ? { 'content-type': 'application/json', 'content-length': body.length } : {};
}

function queryString(query: Request['query'] = {}): string {
  const params = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value) {
      params.set(key, value);
    }
  }
  return params.size > 0 ? `?${params.toString()}` : '';
}

/**
 * Loads a kubeconfig as kubectl does: the given file, else `KUBECONFIG`, `~/.kube/config`, or the
 * pod's own account.
 */
export function loadKubeConfig(file?: string, context?: string): KubeConfig {
  const config = new KubeConfig();
  if (file) {
    config.loadFromFile(file);
  } else if (process.env.KUBECONFIG) {
    config.loadFromOptions(merged(process.env.KUBECONFIG));
  } else {
    config.loadFromDefault();
  }
  // With nothing to load, client-node invents a cluster on localhost:8080.
  if (config.getCurrentContext() === 'loaded-context') {
    throw new Error('no kubeconfig found: set KUBECONFIG');
  }
  if (context) {
    if (!config.getContextObject(context)) {
      throw new Error(`the kubeconfig has no context "${context}"`);
    }
    config.setCurrentContext(context);
  }
  return config;
}

/**
 * For kubectl the first file to set something wins. client-node takes the last file's context, so
 * another cluster.
 */
function merged(
  paths: string,
): Pick<KubeConfig, 'clusters' | 'users' | 'contexts' | 'currentContext'> {
  const files = paths.split(delimiter).filter((path) => existsSync(path));
  if (files.length === 0) {
    throw new Error(`no kubeconfig found at KUBECONFIG=${paths}`);
  }
  const configs = files.map((path) => {
    const config = new KubeConfig();
    config.loadFromFile(path);
    return config;
  });
  return {
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  };
}
