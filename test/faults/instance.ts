import type { IncomingMessage } from 'node:http';
import { pino } from 'pino';
import { FIELD_MANAGER } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import { Connection, loadKubeConfig, type Request } from '#shared/kube/connection.ts';
import type { Hint } from '#shared/protocol/hint.ts';
import type { Reply } from '#shared/protocol/reply.ts';
import { call } from '#shared/runtime/call.ts';
import { TargetClusters } from '#shared/runtime/read/clusters.ts';
import { settingsFrom } from '#shared/runtime/settings.ts';
import { functions } from '../../cli/functions.ts';
import type { FunctionName } from '../../functions/index.ts';
import { startBridge } from '../../triggers/bridge.ts';

/** Tells the proxy which call a request belongs to. */
export const CALL_HEADER = 'x-fault-call';

/** How the campaign follows one call. */
export interface Tether {
  id: string;
  /**
   * Whether a read has to go through the proxy. Most need not, which saves a third of the
   * campaign's own CPU.
   */
  hindersReads(): boolean;
  log(line: string): void;
}

/** The functions and the bridge of one build of the product. */
export interface Product {
  /** Runs one call on an instance of its own, which shares only sockets with the others. */
  invoke(name: FunctionName, hint: Hint, tether: Tether): Promise<Reply>;
  startBridge: typeof startBridge;
  close(): void;
}

/** The paths of each account's kubeconfig, with the proxy and without. */
export type Kubeconfigs = Map<FunctionName | 'target', { proxied: string; direct: string }>;

/** Marks each request, and drops its time limit: a paused call may wake up however late. */
function tethered(proxied: Connection, direct: Connection, tether: Tether): Kube {
  const send = (request: Request): Promise<IncomingMessage> => {
    const connection = request.method === 'GET' && !tether.hindersReads() ? direct : proxied;
    return connection.send({
      ...request,
      signal: undefined,
      headers: { ...request.headers, [CALL_HEADER]: tether.id },
    });
  };
  const get = (target: Connection, key: string | symbol): unknown =>
    key === 'send' ? send : Reflect.get(target, key);
  return new Kube(new Proxy(proxied, { get }), FIELD_MANAGER);
}

class TetheredClusters extends TargetClusters {
  readonly #kube: Kube;

  constructor(kube: Kube) {
    super('neutron-functions');
    this.#kube = kube;
  }

  override connect(): Kube {
    return this.#kube;
  }
}

/** Connects the functions. A mutant is this file, bundled with an altered product. */
export function startProduct(kubeconfigs: Kubeconfigs): Product {
  const settings = settingsFrom({ OPERATOR_NAMESPACE: 'neutron-system' });
  const connect = (file: string): Connection =>
    new Connection(loadKubeConfig(file), 'neutron-functions');
  const accounts = new Map(
    [...kubeconfigs].map(([name, { proxied, direct }]) => [
      name,
      [connect(proxied), connect(direct)] as const,
    ]),
  );
  return {
    startBridge,
    invoke(name, hint, tether) {
      const fn = functions.find((each) => each.name === name);
      const [own, target] = [accounts.get(name), accounts.get('target')];
      if (!fn || !own || !target) {
        throw new Error(`there is no function ${name}`);
      }
      const log = pino({ level: 'debug' }, { write: (line) => tether.log(line) });
      const clusters = new TetheredClusters(tethered(...target, tether));
      const runtime = {
        kube: tethered(...own, tether),
        clusters,
        settings,
        log,
        now: () => new Date(),
      };
      return call(fn, hint.resource, runtime, hint);
    },
    close() {
      for (const connection of [...accounts.values()].flat()) {
        connection.close();
      }
    },
  };
}
