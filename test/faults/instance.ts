import type { IncomingMessage } from 'node:http';
import { pino } from 'pino';
import { FIELD_MANAGER } from '#shared/api/names.ts';
import { Kube } from '#shared/kube/client.ts';
import { Connection, loadKubeConfig, type Request } from '#shared/kube/connection.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { call } from '#shared/runtime/call.ts';
import { TargetClusters } from '#shared/runtime/clusters.ts';
import type { Identity } from '#shared/runtime/handler.ts';
import type { FunctionName, Reply } from '#shared/runtime/protocol.ts';
import { settingsFrom } from '#shared/runtime/settings.ts';
import { functions } from '../../cli/functions.ts';

/** Tells the proxy which call a request belongs to. */
export const CALL_HEADER = 'x-fault-call';

/** The functions of one build of the product. */
export interface Product {
  /** Runs one call on an instance of its own, which shares only sockets with the others. */
  invoke(name: FunctionName, about: Identity, id: string, log: (line: string) => void): Promise<Reply>;
  close(): void;
}

/** The path of each function's kubeconfig. */
export type Kubeconfigs = Map<FunctionName, string>;

/** Marks each request, and drops its time limit: a paused call may wake up however late. */
function marked(connection: Connection, id: string): Kube {
  const send = (request: Request): Promise<IncomingMessage> =>
    connection.send({ ...request, signal: undefined, headers: { ...request.headers, [CALL_HEADER]: id } });
  const get = (target: Connection, key: string | symbol): unknown => (key === 'send' ? send : Reflect.get(target, key));
  return new Kube(new Proxy(connection, { get }), FIELD_MANAGER);
}

class MarkedClusters extends TargetClusters {
  readonly #open: TargetClusters;
  readonly #id: string;

  constructor(open: TargetClusters, id: string) {
    super(id);
    this.#open = open;
    this.#id = id;
  }

  override connect(secret: KubeObject, namespace: string): Kube {
    return marked(this.#open.connect(secret, namespace).connection, this.#id);
  }
}

/** Connects the functions. A mutant is this file, bundled with an altered product. */
export function startProduct(kubeconfigs: Kubeconfigs): Product {
  const settings = settingsFrom({ OPERATOR_NAMESPACE: 'neutron-system' });
  const targets = new TargetClusters('neutron-functions');
  const connections = new Map(
    [...kubeconfigs].map(([name, file]) => [name, new Connection(loadKubeConfig(file), `neutron-${name}`)]),
  );
  return {
    invoke(name, about, id, write) {
      const [fn, connection] = [functions.find((each) => each.name === name), connections.get(name)];
      if (!fn || !connection) throw new Error(`there is no function ${name}`);
      const connected = { kube: marked(connection, id), clusters: new MarkedClusters(targets, id) };
      return call(fn, about, {
        ...connected,
        settings,
        log: pino({ level: 'debug' }, { write }),
        now: () => new Date(),
      });
    },
    close() {
      targets.close();
      for (const connection of connections.values()) connection.close();
    },
  };
}
