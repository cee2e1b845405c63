// The Neutron of the part `audit`, and the plugin's forms that reach its databases with no cluster.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type AuditReport, auditReportSchema } from '#shared/api/audit-report.ts';
import { sql } from '../cloud/mariadb.ts';
import { namespace } from '../cloud/server.ts';
import { get, inCloud, note } from './cluster.ts';
import { ensureInstances } from './instances.ts';
import { example } from './neutron.ts';
import { plugin } from './plugin.ts';
import { variedSpec } from './varied/index.ts';

const folder = '/run/audit';
const configFile = join(folder, 'neutron.conf');

/** The least that a repair needs, to hand an object over. An audit needs only the first. */
const GRANTS = `
GRANT SELECT ON neutron.* TO auditor IDENTIFIED BY 'auditor';
GRANT UPDATE ON neutron.ovn_revision_numbers TO auditor;`;

/** Writes the config of a running pod, with an SQL user and certificates that work from here. */
async function writeConfig(): Promise<void> {
  await sql(GRANTS);
  mkdirSync(folder, { recursive: true });
  const { data } = await get('secret/ovn-client');
  for (const [name, content] of Object.entries(z.record(z.string(), z.string()).parse(data))) {
    writeFileSync(join(folder, name), Buffer.from(content, 'base64'));
  }
  const files = ['/etc/neutron/neutron.conf', '/etc/neutron/ml2_conf.ini'];
  const neutrons = await inCloud('exec', `deployment/${example.name}`, '--', 'cat', ...files);
  const ours = `
[database]
connection = mysql+pymysql://auditor:auditor@mariadb.${namespace}.svc/neutron
[ovn]
ovn_nb_ca_cert = ${folder}/ca.crt
ovn_nb_certificate = ${folder}/tls.crt
ovn_nb_private_key = ${folder}/tls.key
`;
  writeFileSync(configFile, neutrons + ours);
}

/** Makes sure that the example runs with the plugins and two instances. Returns its release. */
export async function ensureAudited(): Promise<string> {
  await ensureInstances(variedSpec);
  await writeConfig();
  const { installedRelease = '' } = await example.status();
  note(`On ${installedRelease}`);
  return installedRelease;
}

/** Audits with no cluster, or in it if a Neutron is named, and asserts the verdict. */
export async function audit(verdict: 'in-sync' | 'drift', neutron?: string): Promise<AuditReport> {
  const command = ['ovn', 'audit', neutron ?? `--config-file=${configFile}`, '--output=json'];
  const printed = await plugin(command, verdict === 'in-sync' ? 0 : 1);
  const report = auditReportSchema.parse(JSON.parse(printed));
  assert.equal(report.verdict, verdict);
  return report;
}

/** The findings that put a cloud out of sync. */
export function serious({ findings }: AuditReport): AuditReport['findings'] {
  return findings.filter(({ severity }) => severity !== 'tidiness');
}

/** Approves these findings with no cluster. Each must be mended or handed over. */
export async function repair(report: AuditReport, keys: string[]): Promise<void> {
  const files = mkdtempSync(join(folder, 'repair-'));
  writeFileSync(join(files, 'report.json'), JSON.stringify(report));
  await plugin([
    'ovn',
    'repair',
    `--config-file=${configFile}`,
    `--report=${files}/report.json`,
    `--undo-file=${files}/undo.json`,
    ...keys.map((key) => `--only=${key}`),
    '--yes',
  ]);
}
