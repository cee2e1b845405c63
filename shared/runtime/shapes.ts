import { specProblems } from '../api/rules/index.ts';
import { type NeutronSpec, neutronSpec } from '../api/spec/neutron.ts';
import { type NeutronStatus, neutronStatus } from '../api/status.ts';
import type { Shape, Subject } from './handler.ts';

/** A Neutron with a usable spec. */
export type Neutron = Subject<NeutronSpec, NeutronStatus>;

/** The handlers and the rounds of a call share one parsed spec. */
const knownProblems = new WeakMap<NeutronSpec, string[]>();

/** How most handlers see a Neutron. */
export const neutronShape: Shape<NeutronSpec, NeutronStatus> = {
  kind: 'Neutron',
  spec: neutronSpec,
  status: neutronStatus,
  problems(name, spec) {
    const problems = knownProblems.get(spec) ?? specProblems('Neutron', { name, spec });
    knownProblems.set(spec, problems);
    return problems;
  },
};
