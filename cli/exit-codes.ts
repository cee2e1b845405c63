import type { Verdict } from '#shared/api/drift-report.ts';

/** What `ovn check` and `ovn report` exit with. */
export const verdictExit: Record<Verdict, number> = { 'in-sync': 0, drift: 1, inconclusive: 2 };

/** What `check` exits with. */
export const checkExit = { passed: 0, failed: 1, incomplete: 2 } as const;

/** Any command that could not do its job. It is never a verdict's code. */
export const ERROR_EXIT = 3;

/** As a shell reports a command that Ctrl-C ended. */
export const INTERRUPTED_EXIT = 130;

/** `ovn repair`, when the user declined, or the operator refused or failed. */
export const NOT_REPAIRED_EXIT = 1;

/** `ovn repair`, when the repair has succeeded, but the API that it stopped has not come back. */
export const API_DOWN_EXIT = 2;

/** `upgrade`, when the user declined, or the operator refused or needs a person. */
export const NOT_UPGRADED_EXIT = 1;

/** `upgrade`, when it has followed an upgrade to a pause. */
export const PAUSED_EXIT = 2;
