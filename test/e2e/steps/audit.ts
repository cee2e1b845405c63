// Whatever real Neutron writes to OVN by itself is no drift.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { AuditReport } from '#shared/api/audit-report.ts';
import { addGatewayChassis } from '../cloud/chassis.ts';
import { NeutronApi } from '../user/api.ts';
import { audit, ensureAudited } from '../user/audited.ts';
import { saveCapture } from '../user/capture.ts';
import { whilePortsChange } from '../user/churn.ts';
import { note } from '../user/cluster.ts';
import { example } from '../user/neutron.ts';
import { buildVariedCloud } from '../user/varied/index.ts';

const AUDITS = 50;

/** Each audit mostly waits for differences to settle, so several run at a time. */
const AT_ONCE = 5;

/** The fields of a rule that its creation takes. */
const RULE_FIELDS =
  /^(project_id|security_group_id|direction|ethertype|protocol|port_range_\w+|remote_\w+)$/;

/**
 * What Neutron leaves stale when a subnet's DHCP or a network's MTU is changed, and when a floating
 * IP is created on a network with a QoS policy.
 */
const LEFT_STALE = new Set([
  'port addresses',
  'router-port options:gateway_mtu',
  'router-port ipv6_ra_configs:mtu',
  'floating-ip qos',
]);

function assertOnlyStale({ findings, compared, totals }: AuditReport): void {
  const others = findings.filter(({ object, fields }) =>
    fields.some(({ field }) => !LEFT_STALE.has(`${object} ${field}`)),
  );
  assert.deepEqual(others, []);
  const objects = Object.values(compared).reduce((sum, count) => sum + count, 0);
  note(`In sync: ${objects} objects, ${totals.tidiness} left stale, ${totals.pending} pending`);
}

/** While ports come and go, no audit has a finding beyond what Neutron had left stale before. */
export async function busy(): Promise<void> {
  await ensureAudited();
  const atRest = await audit('in-sync');
  const stale = new Set([...atRest.findings, ...atRest.pending].map(({ key }) => key));
  const auditInTurn = async (): Promise<void> => {
    for (let round = 0; round < AUDITS / AT_ONCE; round++) {
      const { findings } = await audit('in-sync');
      assert.deepEqual(
        findings.filter(({ key }) => !stale.has(key)),
        [],
      );
    }
  };
  await whilePortsChange(`${AUDITS} audits`, () =>
    Promise.all(Array.from({ length: AT_ONCE }, auditInTurn)),
  );
}

/** The varied cloud is in sync. With `E2E_CAPTURES`, it is saved as a capture in that folder. */
export async function varied(): Promise<void> {
  const release = await ensureAudited();
  await addGatewayChassis(['vlans', 'flat-2026.1', 'flat-2026.2']);
  await buildVariedCloud(new NeutronApi(example.name), `flat-${release}`);
  if (process.env.E2E_CAPTURES) {
    await saveCapture(join(process.env.E2E_CAPTURES, `${release}-varied`));
  }
  assertOnlyStale(await audit('in-sync'));
}

/** A cloud without any security-group rule is in sync, and is so again with its rules back. */
export async function noRules(): Promise<void> {
  await ensureAudited();
  const api = new NeutronApi(example.name);
  const rules = await api.list('security_group_rule');
  for (const { id } of rules) {
    await api.remove('security_group_rule', id);
  }
  assert.equal((await audit('in-sync')).compared.rule ?? 0, 0);
  for (const rule of rules) {
    const fields = Object.entries(rule).filter(([name]) => RULE_FIELDS.test(name));
    await api.create('security_group_rule', Object.fromEntries(fields));
  }
  assert.equal((await audit('in-sync')).compared.rule, rules.length);
}

/** What the old release has written is in sync under the new one, also for the audit's Job. */
export async function upgraded(): Promise<void> {
  await ensureAudited();
  await example.moveTo('2026.2');
  await example.assertUpgradedTo('2026.2');
  assertOnlyStale(await audit('in-sync', example.name));
}
