// The audit of OVN's Northbound database against Neutron's own, and the repair of single findings.
// The kubectl plugin runs it on any deployment, and the operator runs it in Jobs.
//
//   cloud.ts, options.ts    where the databases are, and the options that change the mapping
//   sql/, northbound/       read each database in one snapshot
//   compare/                the mapping: what differs, what that does, and the edits that mend it
//   look.ts, audit.ts       two looks, some seconds apart, make a report (findings.ts, report.ts)
//   approval.ts, repair/    approved findings become an undo record, which is applied or undone
export { RepairRefused } from './approval.ts';
export { audit } from './audit.ts';
export { type Cloud, readCloudConfig } from './cloud.ts';
export { applyRepair } from './repair/apply.ts';
export { planRepair } from './repair/plan.ts';
export { undoRepair } from './repair/undo.ts';
