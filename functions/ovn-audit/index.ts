/**
 * Audits OVN's Northbound database against Neutron's own, by running our own program as a Job.
 *
 * schedule/ keeps the CronJob of `spec.ovnAudit`. request/ starts one audit when the Neutron's
 * annotation asks for it, and one after each OVNRepair. report/ reads the result of every audit
 * that ends, whoever started it, stores its report, and sums that up in `status.ovnAudit`.
 *
 * Requests and reports share a handler, because one status write holds both an audit's summary and
 * the answer to its request. An audit only reads, so nothing waits for one: it gives way instead
 * (obstacle.ts).
 */
import { handler } from '#shared/runtime/handler.ts';
import { defineFunction } from '#shared/runtime/serve/target.ts';
import { neutronShape } from '#shared/runtime/shapes.ts';
import definition from './definition.ts';
import { decideAudits } from './report/decide.ts';
import { observeAudits } from './report/observe.ts';
import { decideSchedule } from './schedule/decide.ts';
import { observeSchedule } from './schedule/observe.ts';

export default defineFunction(definition, [
  handler({
    ...neutronShape,
    name: 'OVNAuditSchedule',
    condition: 'OVNAuditScheduled',
    observe: observeSchedule,
    decide: decideSchedule,
  }),
  handler({ ...neutronShape, name: 'OVNAudit', observe: observeAudits, decide: decideAudits }),
]);
