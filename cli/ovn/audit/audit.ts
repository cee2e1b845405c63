import { audit } from '#shared/audit/index.ts';
import { verdictExit } from '../../exit-codes.ts';
import type { OutputFlags } from '../../flags.ts';
import { paragraph, screenOf, sections } from '../../terminal/layout.ts';
import { print, serialise } from '../../terminal/output.ts';
import { cloudFrom } from './files.ts';
import { type CloudFlags, DEFAULT_SETTLE_SECONDS } from './flags.ts';
import { auditLines } from './render.ts';

export interface DirectAuditFlags extends CloudFlags, OutputFlags {
  all?: boolean;
}

const HOW_TO_REPAIR =
  'To repair, save the report with -o json, and give that file to `kubectl neutron ovn repair --report`.';

/** `ovn audit` with no cluster. The verdict is the exit code. */
export async function auditDirectly(flags: DirectAuditFlags): Promise<void> {
  const settleSeconds = flags.settle ?? DEFAULT_SETTLE_SECONDS;
  const report = await audit(await cloudFrom(flags), { settleSeconds });
  process.exitCode = verdictExit[report.verdict];
  if (flags.output) {
    print([await serialise(report, flags.output)]);
    return;
  }
  const screen = screenOf(process.stdout);
  const next = report.verdict === 'drift' ? paragraph(HOW_TO_REPAIR, screen) : [];
  print(sections(auditLines(report, screen, flags), next));
}
