// An OVNRepair that approves an audit's report, and one that undoes it.
import { describe, expect, test } from 'vitest';
import { sha256 } from '#shared/api/digest.ts';
import { fail, keepRunning, linger, waitFor } from '../cluster/index.ts';
import { drifted, healthy, outcomes, undoRecord } from '../fixtures/audits.ts';
import { answer, AuditedSite, finds } from '../harness/audited-site.ts';
import { DriftedSite } from '../harness/drifted-site.ts';

const INPUTS = 'neutron.openstack.c5c3.io/repair-uid';
const changing = (ovn) => ovn.started.filter((task) => task !== 'audit');
const message = (pattern) => expect.stringMatching(pattern);

async function audited(context) {
  const ovn = await AuditedSite.start(context);
  await ovn.audit();
  return ovn;
}

async function inputOf(site) {
  const [input] = await site.list('ConfigMap', INPUTS);
  return input.data['input.json'];
}

describe.concurrent('a targeted repair', () => {
  test('plans, stores its undo record, applies it while everything runs, and is undone', async (context) => {
    const ovn = await audited(context);
    const { site } = ovn;
    const generations = async () =>
      (await site.list('Deployment')).map(({ metadata }) => metadata.generation);
    const before = await generations();
    ovn.play({ plan: keepRunning(), repair: keepRunning(), audit: finds(healthy) });
    await ovn.repair({ only: ['web', drifted.findings[1].key], deleteForeign: true });
    await ovn.running('plan');
    expect(JSON.parse(await inputOf(site))).toEqual({
      report: drifted,
      only: ['web', drifted.findings[1].key],
      deleteForeign: true,
      maxDeletions: 10,
    });
    await ovn.ask('meanwhile');
    await ovn.shows({
      hold: { stopApi: false },
      ovnAuditRequest: { message: 'Waiting for OVNRepair fix to end' },
    });

    ovn.play({ plan: answer({ type: 'plan', record: undoRecord(drifted) }) });
    await ovn.running('repair');
    const { undoRecord: kept, steps } = await ovn.reaches({ phase: 'Repairing' });
    const text = (await site.get('ConfigMap', kept.configMap)).data['undo.json'];
    expect(JSON.parse(text)).toEqual(undoRecord(drifted));
    expect((await site.get('ConfigMap', `${steps.repair.job}-input`)).data['input.json']).toBe(
      text,
    );
    const job = await site.get('Job', steps.repair.job);
    expect(job.spec.template.spec.containers[0].command).toContain(sha256(text));
    expect(job.spec.template.metadata.labels).toMatchObject({
      'velero.io/exclude-from-backup': 'true',
    });

    ovn.play({ repair: answer(outcomes('mended', 'handed-over')) });
    await ovn.reaches({
      phase: 'Succeeded',
      reason: 'Repaired',
      results: { totals: { mended: 1, 'handed-over': 1 } },
    });
    await ovn.followedUp();
    await site.until('OVNAuditInSync', 'AuditInSync');
    await waitFor(
      'the inputs to go',
      async () => (await site.list('ConfigMap', INPUTS)).length === 0,
    );

    ovn.play({ audit: finds(drifted) });
    await ovn.repair({ undoes: 'fix' }, 'unfix');
    await ovn.reaches({ phase: 'Succeeded', reason: 'Undone' }, 'unfix');
    await ovn.followedUp('unfix');
    await site.until('OVNAuditInSync', 'SecurityDrift');
    expect(changing(ovn)).toEqual(['plan', 'repair', 'undo']);
    expect(await generations()).toEqual(before);
    expect(await site.reasons('fix', 'OVNRepair')).toEqual([
      'OVNRepairStarted',
      'OVNRepairSucceeded',
    ]);
    expect((await site.status()).drift).toBeUndefined();
  });

  test('is refused before any change, with the cause', async (context) => {
    const ovn = await audited(context);
    const overtaken = outcomes('overtaken', 'overtaken').outcomes;
    const cases = [
      [{ approvedReport: '000000000000' }, undefined, 'ReportNotFound', /set spec\.api/],
      [{ api: 'Live' }, undefined, 'ReportNotFound', /leave out spec\.api/],
      [{ only: ['web', 'mail'] }, undefined, 'FindingNotFound', /id or key mail/],
      [{ undoes: 'absent' }, undefined, 'CannotUndo', /does not exist/],
      [{ undoes: 'case-0' }, undefined, 'CannotUndo', /approved report 000000000000/],
      [{ undoes: 'case-2' }, undefined, 'CannotUndo', /has no undo record/],
      [
        {},
        answer({ type: 'refusal', reason: 'RepairTooLarge', message: 'It takes 2 MiB' }),
        'RepairTooLarge',
        /2 MiB/,
      ],
      [
        {},
        fail(1, 'Error: no config\n'),
        'ComparisonInconclusive',
        /gave no plan: Error: no config/,
      ],
      [
        {},
        answer({ type: 'plan', record: { ...undoRecord(healthy), left: overtaken } }),
        'NothingMendable',
        /2 overtaken/,
      ],
    ];
    for (const [index, [spec, plan, reason, text]] of cases.entries()) {
      ovn.play({ plan });
      await ovn.repair(spec, `case-${index}`);
      await ovn.reaches({ phase: 'Refused', reason, message: message(text) }, `case-${index}`);
    }
    expect(changing(ovn)).toEqual(['plan', 'plan', 'plan']);
    await expect(ovn.repair({ api: 'Stop', only: ['web'] })).rejects.toThrow(
      /are for an audit's report/,
    );
    await expect(ovn.repair({ undoes: 'fix', only: ['web'] })).rejects.toThrow(/a whole repair/);
  });

  test('that does only a part fails, and can be undone unless its record was tampered with', async (context) => {
    const ovn = await audited(context);
    const { site } = ovn;
    ovn.play({
      repair: answer(outcomes('mended', 'overtaken')),
      undo: answer(outcomes('refused', 'unchanged')),
    });
    await ovn.repair();
    const partial = await ovn.reaches({
      phase: 'Failed',
      reason: 'NotAllMended',
      message: message(/port db: its row has changed/),
    });
    expect(partial.results.findings.map(({ result }) => result)).toEqual(['overtaken', 'mended']);

    ovn.play({ repair: fail(137) });
    await ovn.repair({}, 'killed');
    await ovn.reaches({ reason: 'RepairFailed', message: message(/is not run again/) }, 'killed');
    await ovn.repair({ undoes: 'killed' }, 'back');
    await ovn.reaches({ phase: 'Failed', reason: 'NotAllUndone' }, 'back');

    const { configMap } = partial.undoRecord;
    await site.delete('ConfigMap', configMap);
    await site.kubectl(
      'create',
      'configmap',
      configMap,
      `--from-literal=undo.json=${JSON.stringify(undoRecord(healthy))}`,
    );
    await ovn.repair({ undoes: 'fix' }, 'forged');
    await ovn.reaches({ phase: 'Refused', reason: 'UndoRecordMissing' }, 'forged');
    expect(changing(ovn)).toEqual(['plan', 'repair', 'plan', 'repair', 'undo']);
  });

  test('and its undo are never repeated after a restore, which keeps the undo record', async (context) => {
    const ovn = await audited(context);
    const { site } = ovn;
    await ovn.repair();
    const { undoRecord: kept } = await ovn.reaches({ reason: 'Repaired' });
    const restore = async (name) => {
      await ovn.matches('OVNRepair', name, {
        metadata: {
          annotations: { 'neutron.openstack.c5c3.io/restore-record': message(/"finished"/) },
        },
      });
      await new DriftedSite(site).restoreRepair(name);
      ovn.play({});
    };
    await restore('fix');
    await ovn.reaches({ reason: 'Repaired', undoRecord: kept });
    const { metadata } = await site.exists('OVNRepair', 'fix');
    await ovn.matches('ConfigMap', kept.configMap, {
      metadata: { ownerReferences: [{ uid: metadata.uid }] },
    });

    await ovn.repair({ undoes: 'fix' }, 'unfix');
    await ovn.reaches({ reason: 'Undone' }, 'unfix');
    await restore('unfix');
    await ovn.reaches({ reason: 'Undone' }, 'unfix');
    await site.operator.resync();
    expect(changing(ovn)).toEqual(['plan', 'repair', 'undo']);
  });

  test('keeps the hold until its pod is gone, and expires with all that it has', async (context) => {
    const ovn = await audited(context);
    const { site } = ovn;
    ovn.play({ repair: linger() });
    await ovn.repair();
    await waitFor('the pod to run', async () =>
      (await site.pods()).some(({ name, started }) => started && name.includes('-ovn-repair-')),
    );
    await site.delete('OVNRepair', 'fix');
    await ovn.reaches({ reason: 'Interrupted' });
    await site.operator.resync();
    expect((await site.status()).hold).toMatchObject({ repair: 'fix' });
    ovn.play({ repair: answer(outcomes('mended', 'mended')) });
    await site.gone('OVNRepair', 'fix');

    await ovn.repair({ ttlSecondsAfterFinished: 1 }, 'brief');
    await site.gone('OVNRepair', 'brief');
    expect(await site.reasons('brief', 'OVNRepair')).toEqual([
      'OVNRepairStarted',
      'OVNRepairSucceeded',
    ]);
    await waitFor('its objects to go', async () => {
      const left = [...(await site.list('ConfigMap')), ...(await site.list('Job'))];
      return left.every(({ metadata }) => !/-ovn-(undo|repair|compare)-/.test(metadata.name));
    });
  });
});
