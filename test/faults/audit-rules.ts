/** The invariant of audits and targeted repairs, as far as a cluster's history can show it. */
import * as z from 'zod';
import { sha256 } from '#shared/api/digest.ts';
import { AUDIT_COMPONENT, labelKeys } from '#shared/api/names.ts';
import { repairSpec } from '#shared/api/repair.ts';
import { valueAt } from '#shared/kube/object.ts';
import { UNDO_KEY } from '#shared/ovn/undo-records.ts';
import type { Change } from './history.ts';
import type { Ledger, Rule } from './ledger.ts';
import { type Seen, textAt } from './seen.ts';

const podSpec = z.object({
  containers: z.tuple([z.object({ command: z.array(z.string()) })]),
  volumes: z.array(
    z.object({ name: z.string(), configMap: z.object({ name: z.string() }).optional() }),
  ),
});

/** A Job of our program that is let run. */
interface Start {
  task: string | undefined;
  command: string[];
  /** What it finds in its input file. */
  input: string;
  /** The OVNRepair whose Job it is. */
  repair: Seen | undefined;
}

function startOf({ object }: Change, ledger: Ledger): Start | undefined {
  const runsProgram = object.raw.metadata.labels?.[labelKeys.component] === AUDIT_COMPONENT;
  if (object.kind !== 'Job' || !runsProgram || !object.active || ledger.before?.active) {
    return undefined;
  }
  const { containers, volumes } = podSpec.parse(valueAt(object.raw, 'spec', 'template', 'spec'));
  const [{ command }] = containers;
  const input = volumes.find(({ name }) => name === 'ovn-job-input')?.configMap?.name;
  const repair = ledger.all('OVNRepair').find(({ uid }) => uid === object.owner);
  return { task: command[2], command, input: contentOf(ledger, input, 'input.json'), repair };
}

function contentOf(ledger: Ledger, configMap: string | undefined, key: string): string {
  const found = ledger.all('ConfigMap').find(({ name }) => name === configMap);
  return found ? textAt(found, 'data', key) : '';
}

/** The undo record that a repair has stored, or that of the repair which it undoes. */
function storedRecordFor(repair: Seen, ledger: Ledger): string {
  const { undoes = repair.name } = repairSpec.parse(repair.raw.spec);
  const origin = ledger.all('OVNRepair').find(({ name }) => name === undoes);
  return contentOf(ledger, origin && textAt(origin, 'status', 'undoRecord', 'configMap'), UNDO_KEY);
}

const changesRows = (start: Start): boolean => start.task === 'repair' || start.task === 'undo';

export const auditRules: Record<string, Rule> = {
  'only an OVNRepair with the hold changes rows'(change, ledger) {
    const start = startOf(change, ledger);
    const hasHold =
      start?.repair !== undefined && ledger.neutron?.status?.hold?.uid === start.repair.uid;
    return start && changesRows(start) && !hasHold && `it runs the task ${start.task}`;
  },
  'a plan is made of the approved findings'(change, ledger) {
    const start = startOf(change, ledger);
    if (start?.task !== 'plan') {
      return undefined;
    }
    const {
      approvedReport,
      only,
      deleteForeign = false,
    } = repairSpec.parse(start.repair?.raw.spec);
    const input: unknown = JSON.parse(start.input || '{}');
    const given = [
      valueAt(input, 'report', 'id'),
      valueAt(input, 'only'),
      valueAt(input, 'deleteForeign'),
    ];
    const isSame = JSON.stringify(given) === JSON.stringify([approvedReport, only, deleteForeign]);
    return !isSame && `its input approves ${JSON.stringify(given)}`;
  },
  'rows change only by a stored undo record'(change, ledger) {
    const start = startOf(change, ledger);
    if (!start?.repair || !changesRows(start)) {
      return undefined;
    }
    const stored = storedRecordFor(start.repair, ledger);
    if (!stored) {
      return 'no undo record is stored';
    }
    const isBound = start.input === stored && start.command.includes(sha256(stored));
    return !isBound && 'its input is not the stored record';
  },
  'a targeted repair stops nothing'({ object }, ledger) {
    const { stopApi, uid = '' } = object.status?.hold ?? {};
    const holder = ledger.live.get(uid);
    return stopApi && holder && !textAt(holder, 'spec', 'api') && `${holder.name} stops the API`;
  },
};
