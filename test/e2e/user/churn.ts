import assert from 'node:assert/strict';
import { NeutronApi } from './api.ts';
import { note } from './cluster.ts';
import { example } from './neutron.ts';
import { BOUND } from './varied/ports.ts';

/** So many ports live at once, so that each lasts for some seconds. */
const ALIVE = 10;

/**
 * Does something while a client creates, binds and deletes ports without pause, on the tenant's
 * network `back` and in its group `web`. No request may fail.
 */
export async function whilePortsChange(what: string, work: () => Promise<unknown>): Promise<void> {
  const api = new NeutronApi(example.name);
  const [network] = await api.list('network', 'name=back');
  const [group] = await api.list('security_group', 'name=web');
  const fields = { name: 'passing', network_id: network?.id, security_groups: [group?.id] };
  const done = new AbortController();
  let created = 0;

  const churn = async (): Promise<void> => {
    const alive: string[] = [];
    while (!done.signal.aborted || alive.length > 0) {
      if (!done.signal.aborted) {
        const id = await api.create('port', fields);
        await api.update('port', id, BOUND);
        alive.push(id);
        created++;
      }
      if (done.signal.aborted || alive.length > ALIVE) {
        await api.remove('port', alive.shift() ?? '');
      }
    }
  };
  const start = Date.now();
  await Promise.all([churn(), work().finally(() => done.abort())]);
  const seconds = Math.round((Date.now() - start) / 1000);
  note(`${what}: ${created} ports created, bound and deleted in ${seconds} s, no request failed`);
  assert(created > 1, 'The client was too slow to prove anything');
}
