/**
 * `spec.suspend`, as the handler that leads reports it: the condition `Suspended`, an event when it
 * comes and when it goes, and the condition `Reconciling` while an edit waits for the resume.
 */
import { baseStatus, type BaseStatus } from '../api/base-status.ts';
import { findCondition, verdict } from '../api/conditions.ts';
import { digestOf } from '../api/digest.ts';
import { isRecord, type KubeObject } from '../kube/object.ts';
import { parseOnce } from '../kube/per-object.ts';
import type { Step } from './plan.ts';

/** The name of both steps. */
export const SUSPEND_STEP = 'Suspend';

const SUSPENDED = 'spec.suspend is set; only deletion is acted on';

/** The step while `spec.suspend` is set. */
export function suspendStep(resource: KubeObject): Step {
  const status = statusOf(resource);
  const suspended = verdict('Suspended', 'ReconciliationSuspended', SUSPENDED);
  const step: Step = { name: SUSPEND_STEP };
  if (!findCondition(status, 'Suspended')) {
    step.events = [{ reason: 'ReconciliationSuspended', message: SUSPENDED }];
  }
  if (status.specDigest === specDigestOf(resource)) {
    return { ...step, conditions: [suspended], dropConditions: ['Reconciling'] };
  }
  const message = 'The spec has not been acted on, and waits until spec.suspend is unset';
  return { ...step, conditions: [suspended, verdict('Reconciling', 'WaitingForResume', message)] };
}

/** The step while it is not. If the handler `acts` on the spec, the step notes which that is. */
export function resumeStep(resource: KubeObject, acts: boolean): Step {
  const status = statusOf(resource);
  const step: Step = { name: SUSPEND_STEP, dropConditions: ['Suspended', 'Reconciling'] };
  if (findCondition(status, 'Suspended')) {
    step.events = [{ reason: 'ReconciliationResumed', message: 'spec.suspend is no longer set' }];
  }
  const specDigest = specDigestOf(resource);
  return acts && status.specDigest !== specDigest ? { ...step, status: { specDigest } } : step;
}

function statusOf({ status }: KubeObject): BaseStatus {
  return parseOnce(baseStatus, status).data ?? {};
}

/** Setting `suspend` is itself an edit, and one that waits for nothing. */
function specDigestOf({ metadata, spec }: KubeObject): string {
  const { suspend: _suspend, ...acted } = isRecord(spec) ? spec : {};
  return digestOf([metadata.uid, acted]).slice(0, 16);
}
