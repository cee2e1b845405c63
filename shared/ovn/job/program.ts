/**
 * The program of the Jobs that audit, plan, repair and undo. It is a thin layer over shared/audit/:
 * it reads Neutron's config and its input, does one task, and gives the answer of protocol.ts.
 */
import { readFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { sha256 } from '../../api/digest.ts';
import { type UndoRecord, undoRecordSchema } from '../../api/undo-record.ts';
import {
  applyRepair,
  audit,
  type Cloud,
  planRepair,
  readCloudConfig,
  RepairRefused,
  undoRepair,
} from '../../audit/index.ts';
import { cutReport } from '../../audit/report.ts';
import { describeIssues } from '../../runtime/settings.ts';
import { maxStoredBytes } from '../reports/stored.ts';
import { outcomesResult, planResult } from './fit.ts';
import { approvalSchema, type JobResult, jobTasks } from './protocol.ts';

const options = {
  'config-file': { type: 'string', multiple: true },
  settle: { type: 'string' },
  input: { type: 'string' },
  digest: { type: 'string' },
} as const;

const commandLine = z.object({
  task: z.tuple([z.enum(jobTasks)]),
  'config-file': z.array(z.string()),
  settle: z.coerce.number().nonnegative(),
  input: z.string().optional(),
  digest: z.string().optional(),
});

type CommandLine = z.output<typeof commandLine>;

/** Does the task that the arguments name. Throws if it cannot give an answer. */
export async function runProgram(args: string[], env: NodeJS.ProcessEnv): Promise<JobResult> {
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const given = parsed(commandLine, { ...values, task: positionals }, 'the command line');
  const cloud = await readCloudConfig(given['config-file'], env);
  switch (given.task[0]) {
    case 'audit': {
      const report = await audit(cloud, { settleSeconds: given.settle });
      return { type: 'report', report: cutReport(report, maxStoredBytes) };
    }
    case 'plan':
      return plan(cloud, given);
    case 'repair':
      return outcomesResult(await applyRepair(cloud, await readRecord(given)));
    case 'undo':
      return outcomesResult(await undoRepair(cloud.northbound, await readRecord(given)));
  }
}

async function plan(cloud: Cloud, given: CommandLine): Promise<JobResult> {
  const approval = parsed(approvalSchema, JSON.parse(await readInput(given)), 'the approval');
  try {
    return planResult(await planRepair(cloud, { ...approval, settleSeconds: given.settle }));
  } catch (error) {
    if (error instanceof RepairRefused) {
      return { type: 'refusal', reason: error.reason, message: error.message };
    }
    throw error;
  }
}

/** Only the very record that the operator has stored may change a row. */
async function readRecord(given: CommandLine): Promise<UndoRecord> {
  const text = await readInput(given);
  if (sha256(text) !== given.digest) {
    throw new Error(
      `${given.input} is not the undo record that --digest names; nothing was changed`,
    );
  }
  return parsed(undoRecordSchema, JSON.parse(text), 'the undo record');
}

function readInput({ task, input }: CommandLine): Promise<string> {
  if (input === undefined) {
    throw new Error(`${task[0]} needs --input FILE`);
  }
  return readFile(input, 'utf8');
}

function parsed<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) {
    throw new Error(`${what} cannot be used: ${describeIssues(result.error)}`);
  }
  return result.data;
}
