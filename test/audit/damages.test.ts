// Damages a healthy capture. The audit must name exactly that, the repair must give back the
// healthy cloud, and the undo the damaged one.
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { undoRecordSchema } from '#shared/api/undo-record.ts';
import { applyRepair, undoRepair } from '#shared/audit/index.ts';
import { startNorthbound } from '../captures/serve.ts';
import { type Damage, Healthy } from './damages/damage.ts';
import { filteringDamages } from './damages/filtering.ts';
import { routingDamages } from './damages/routing.ts';
import { subtleDamages } from './damages/subtle.ts';
import { switchingDamages } from './damages/switching.ts';
import { differencesOf } from './dump.ts';
import { driftIn, servers, Site } from './rig.ts';

const kinds = Object.entries({
  ...switchingDamages,
  ...filteringDamages,
  ...routingDamages,
  ...subtleDamages,
});
const { serve } = servers();

/** `AUDIT_RUNS=500` searches longer. */
const numRuns = Number(process.env.AUDIT_RUNS ?? 15);

/** A capture with no finding at all: Neutron's own leftovers are mended, and no revision lags. */
async function spotless(capture: string) {
  const site = await serve(capture);
  await site.sql.query(`
    UPDATE ovn_revision_numbers r JOIN standardattributes a ON a.id = r.standard_attr_id
    SET r.revision_number = a.revision_number`);
  const tidying = await site.plan({ only: [] });
  await applyRepair(site.cloud, tidying);
  expect((await site.audit()).findings).toEqual([]);
  const healthy = await site.dump();

  async function check(damages: Damage[]) {
    await using northbound = await startNorthbound(capture);
    const copy = await Site.of(site.sql, northbound);
    await applyRepair(copy.cloud, tidying);
    for (const { operations } of damages) {
      await northbound.transact(...operations);
    }
    const damaged = await copy.dump();

    const report = await copy.audit();
    const names = (list: Pick<Damage, 'object' | 'id' | 'severity'>[]) =>
      list.map(({ object, id, severity }) => `${object} ${id} ${severity}`).sort();
    expect(names(report.findings)).toEqual(names(damages));
    expect(driftIn(report)).toHaveLength(damages.length);

    // Through JSON, as it is stored.
    const record = undoRecordSchema.parse(JSON.parse(JSON.stringify(await copy.plan({ report }))));
    const repaired = await applyRepair(copy.cloud, record);
    expect(repaired.map(({ result }) => result)).toEqual(damages.map(() => 'mended'));
    expect(differencesOf(await copy.dump(), healthy)).toEqual([]);

    const undone = await undoRepair(copy.cloud.northbound, record);
    expect(undone.map(({ result }) => result)).toEqual(damages.map(() => 'undone'));
    expect(await copy.dump()).toEqual(damaged);
  }

  return { cloud: new Healthy(healthy), check };
}

/** Those of the damages that leave each other's rows alone. */
function apart(damages: Damage[]) {
  const touched = new Set();
  return damages.filter(({ touches }) => {
    const isApart = touches.every((row) => !touched.has(row));
    touches.forEach((row) => isApart && touched.add(row));
    return isApart;
  });
}

describe.each(['2026.1-healthy', '2026.2-healthy'])('%s', (capture) => {
  it('survives every kind of damage, to as many objects as it fits at once', async () => {
    const { cloud, check } = await spotless(capture);
    for (const [name, kind] of kinds) {
      // If no port at all has port security, the audit suspects a setting.
      const damages = apart(kind(cloud)).slice(
        0,
        name === 'port security switched off' ? 9 : undefined,
      );
      await check(damages).catch((cause) => {
        throw Object.assign(cause, { message: `${name}: ${cause.message}` });
      });
    }
  });

  it('survives random damages together', async () => {
    const { cloud, check } = await spotless(capture);
    const choices = kinds.map(([, kind]) => kind(cloud)).filter((damages) => damages.length > 0);
    const damage = fc.oneof(...choices.map((damages) => fc.constantFrom(...damages)));
    const damages = fc.array(damage, { minLength: 1, maxLength: 25, size: 'max' }).map(apart);
    await fc.assert(fc.asyncProperty(damages, check), { seed: 2026, numRuns });
  });
});

it('has a use for every kind of damage', async () => {
  const { cloud } = await spotless('2026.1-healthy');
  expect(kinds.filter(([, kind]) => kind(cloud).length === 0)).toEqual([]);
});
