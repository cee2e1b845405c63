import type { RepairOutcome, RepairPhase, RepairStatus } from '#shared/api/repair.ts';
import type { Write } from '#shared/runtime/plan.ts';

/** What a repair does next: it goes on in a phase, or it ends. */
export type Move = { message: string; status?: RepairStatus } & (
  | { phase: RepairPhase; reason: string; writes?: Write[]; retry?: boolean }
  | { outcome: RepairOutcome }
);

/** Ends a repair. */
export function end(outcome: RepairOutcome, message: string, status?: RepairStatus): Move {
  return { outcome, message, status };
}
