// A capture on real servers, with the audit and the repair at hand.
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import type { AuditFinding, AuditReport } from '#shared/api/audit-report.ts';
import type { RepairOutcome, UndoRecord } from '#shared/api/undo-record.ts';
import { cloudOf } from '#shared/audit/cloud.ts';
import { applyRepair, audit, type Cloud, planRepair } from '#shared/audit/index.ts';
import type { RepairTerms } from '#shared/audit/repair/plan.ts';
import {
  type Mariadb,
  type Northbound,
  type Schema,
  startMariadb,
  startNorthbound,
} from '../captures/serve.ts';
import { dump, type Row } from './dump.ts';

/** One cloud. Nothing else writes to it, so its audits need not settle. */
export class Site {
  readonly sql: Schema;
  readonly northbound: Northbound;
  readonly cloud: Cloud;

  private constructor(sql: Schema, northbound: Northbound, cloud: Cloud) {
    this.sql = sql;
    this.northbound = northbound;
    this.cloud = cloud;
  }

  /** It reads Neutron's database as a user who can only SELECT. */
  static async of(sql: Schema, northbound: Northbound): Promise<Site> {
    const addresses = { sql: sql.url, northbound: northbound.address };
    return new Site(sql, northbound, await cloudOf(() => undefined, addresses));
  }

  audit(): Promise<AuditReport> {
    return audit(this.cloud, { settleSeconds: 0 });
  }

  /** The findings that make a cloud drifted. */
  async drift(): Promise<AuditFinding[]> {
    return driftIn(await this.audit());
  }

  /** Plans the repair of all drift, foreign rows included, unless `terms` say otherwise. */
  async plan(terms: Partial<RepairTerms> = {}): Promise<UndoRecord> {
    const report = terms.report ?? (await this.audit());
    const only = driftIn(report).map(({ key }) => key);
    const usual = { only, deleteForeign: true, maxDeletions: 1000, settleSeconds: 0 };
    return planRepair(this.cloud, { ...usual, ...terms, report });
  }

  async repair(terms: Partial<RepairTerms> = {}): Promise<RepairOutcome[]> {
    return applyRepair(this.cloud, await this.plan(terms));
  }

  dump(): Promise<Row[]> {
    return dump(this.northbound);
  }

  /** The one row of a table that has this name. */
  async row(table: string, name: string): Promise<Row> {
    const found = (await this.dump()).find((row) => row.table === table && row.name === name);
    if (!found) {
      throw new Error(`${table} has no row ${name}`);
    }
    return found;
  }
}

/** The findings of a report that are more than tidiness. */
export function driftIn({ findings }: AuditReport): AuditFinding[] {
  return findings.filter(({ severity }) => severity !== 'tidiness');
}

/** Runs one MariaDB for a file of tests, and serves a capture until its test has ended. */
export function servers(): { mariadb: () => Mariadb; serve: (capture: string) => Promise<Site> } {
  let running: Mariadb;
  beforeAll(async () => {
    running = await startMariadb();
  });
  afterAll(() => running.stop());
  return {
    mariadb: () => running,
    async serve(capture) {
      const northbound = await startNorthbound(capture);
      onTestFinished(() => northbound.stop());
      return Site.of(await running.load(capture), northbound);
    },
  };
}

/** Objects of the three captures of 2026.1. */
export const ids = {
  /** A bound port with two security groups and a floating IP. */
  port: 'd5d4f50d-b27c-48af-ac37-f3a7fc8a0d73',
  /** A port that `2026.1-drift-a` lacks in OVN. */
  missingPort: '49569b98-276f-49ce-ad0e-12d39028aa35',
  network: 'd745d37b-9c5f-45c9-9d13-c96bd34e2b6f',
  subnet: '907b385b-3d65-4431-9194-d7ddd24d707d',
  group: '8343fe26-0a6b-428f-ad6a-b8f3f2c1182b',
  /** The router with source NAT. */
  router: '5ba25509-5f15-426f-ab66-623075487b58',
  /** The switch in `2026.1-drift-a` that Neutron does not know. */
  orphanNetwork: 'f528261d-19c6-4f98-93bd-493e30bf5ee5',
};
