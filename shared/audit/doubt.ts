import type { AuditDoubt } from '../api/audit-report.ts';
import { messageOf } from '../kube/errors.ts';

/** Something that keeps an audit from a verdict. It ends up in an inconclusive report. */
export class Doubt extends Error {
  readonly reason: AuditDoubt['reason'];

  constructor(reason: AuditDoubt['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The doubt for a database that did not answer. */
export function unreachable(reason: 'SQLUnreachable' | 'OVNUnreachable', error: unknown): Doubt {
  if (error instanceof Doubt) {
    return error;
  }
  const database = reason === 'SQLUnreachable' ? "Neutron's database" : 'The Northbound database';
  return new Doubt(reason, `${database} could not be read: ${messageOf(error)}`);
}
