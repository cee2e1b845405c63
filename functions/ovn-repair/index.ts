/**
 * Repairs OVN's Northbound database from Neutron's, once for each OVNRepair. The repair approves a
 * stored drift report by its id, and it does not matter which function stored that.
 *
 * hold/ acts on the Neutron: it gives `status.hold` to one repair at a time. repair/ acts on the
 * OVNRepair, and goes through these phases. Each of the last four runs one Job.
 *
 *     Waiting --hold--> StoppingAPI --> Comparing --> BackingUp --> Repairing --> Verifying
 *        |                   |           |     |          |             |          |     |
 *        +-------------------+-----------+-----|----------+             +----------+     |
 *        v                                     | no drift               v                v
 *     Refused                                  v                      Failed         Succeeded
 *     (nothing was changed)                Succeeded          (may be half applied)
 *
 * In repair/, start with state.ts, which names the state, and decide.ts, which has the move for
 * each. guards.ts ends a repair early, step.ts runs a phase's Job, and outcome.ts judges the end.
 * restored.ts ends a repair that a backup has brought back. in-sync.ts, which both halves ask,
 * keeps the API up when there is nothing to repair. expiry.ts deletes a repair once it is old.
 *
 * That is the repair with Neutron's sync utility, which `spec.api` asks for. Without that field, a
 * repair mends single findings of an audit, or takes such a repair back: see targeted/observe.ts.
 */
import { repairSpec, repairStatus } from '#shared/api/repair.ts';
import { neutronStatus } from '#shared/api/status.ts';
import { handler } from '#shared/runtime/handler.ts';
import { defineFunction } from '#shared/runtime/serve/target.ts';
import definition from './definition.ts';
import { decideHold } from './hold/decide.ts';
import { holdSpec, observeHold } from './hold/observe.ts';
import { decideRepair } from './repair/decide.ts';
import { observeRepair } from './repair/observe.ts';

export default defineFunction(definition, [
  // A hold keeps the API down, so it has to go whatever has become of the spec.
  handler({
    kind: 'Neutron',
    spec: holdSpec,
    status: neutronStatus,
    name: 'OVNRepairHold',
    alsoWhen: ['suspended', 'terminating', 'unprotected'],
    observe: observeHold,
    decide: decideHold,
  }),
  handler({
    kind: 'OVNRepair',
    spec: repairSpec,
    status: repairStatus,
    name: 'OVNRepair',
    alsoWhen: ['terminating'],
    observe: observeRepair,
    decide: decideRepair,
  }),
]);
