import * as z from 'zod';
import { valueAt } from '#shared/kube/object.ts';
import { adminToken } from '../cloud/identity.ts';
import { namespace } from '../cloud/server.ts';
import { requireInside } from '../host/folders.ts';

const resource = z.looseObject({ id: z.string() });
export type Resource = z.infer<typeof resource>;

/** The collection of a kind such as `security_group`. */
function pathOf(kind: string): string {
  return kind === 'policy' ? 'qos/policies' : `${kind.replaceAll('_', '-')}s`;
}

/**
 * Neutron's REST API, as the administrator. It takes far less CPU than the `openstack` client, and
 * can send every field. A request that fails throws, and is never repeated.
 */
export class NeutronApi {
  readonly #url: string;
  readonly #token = adminToken();

  constructor(neutron: string) {
    requireInside();
    this.#url = `http://${neutron}.${namespace}.svc.cluster.local:9696/v2.0`;
  }

  /** Returns the new object's id. */
  async create(kind: string, fields: object, path = pathOf(kind)): Promise<string> {
    return resource.parse(valueAt(await this.request('POST', path, { [kind]: fields }), kind)).id;
  }

  async show(kind: string, id: string): Promise<Resource> {
    return resource.parse(valueAt(await this.request('GET', `${pathOf(kind)}/${id}`), kind));
  }

  async list(kind: string, filter = ''): Promise<Resource[]> {
    const answer = await this.request('GET', `${pathOf(kind)}?${filter}`);
    return z.array(resource).parse(valueAt(answer, `${kind}s`));
  }

  async update(kind: string, id: string, fields: object): Promise<void> {
    await this.request('PUT', `${pathOf(kind)}/${id}`, { [kind]: fields });
  }

  /** Calls an action of an object, such as a router's `add_router_interface`. */
  async act(kind: string, id: string, action: string, body: object): Promise<void> {
    await this.request('PUT', `${pathOf(kind)}/${id}/${action}`, body);
  }

  async remove(kind: string, id: string): Promise<void> {
    await this.request('DELETE', `${pathOf(kind)}/${id}`);
  }

  async request(method: string, path: string, body?: object): Promise<unknown> {
    const headers = {
      'Content-Type': 'application/json',
      'X-Auth-Token': await this.#token,
      // A kept connection could be closed by the server just as it is used again.
      Connection: 'close',
    };
    const sent = JSON.stringify(body);
    const response = await fetch(`${this.#url}/${path}`, { method, headers, body: sent });
    const text = await response.text();
    if (!response.ok) {
      throw new Error(`${method} ${path} ${sent ?? ''} answers ${response.status}: ${text}`);
    }
    return text ? JSON.parse(text) : undefined;
  }
}
