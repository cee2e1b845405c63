// A generator computes files from the schemas and tables of the source, and writes nothing.
// scripts/generate.ts writes them, and a test fails when one is stale. files.ts has the formats.
//
//   crds.ts, policies.ts   knative/crds/ and knative/admission/, from the kinds of custom-kinds.ts,
//                          their schemas (structural.ts) and the rules of admission-rules.ts
//   installation.ts        the rest of the kustomize tree, from knative/source/
//   chart/                 the Helm chart, from the same source
//   argocd.ts              the patch that gives Argo CD our health check
//   functions.ts           what follows from the list of functions
//   *-docs.ts              the reference pages
import { admissionDocs } from './admission-docs.ts';
import { apiDocs } from './api-docs.ts';
import { argocdFiles } from './argocd.ts';
import { chartFiles } from './chart/index.ts';
import { crdFiles } from './crds.ts';
import type { Generator } from './files.ts';
import { functionCode, functionDocs } from './functions.ts';
import { installationFiles } from './installation.ts';
import { policyFiles } from './policies.ts';
import { settingsDocs } from './settings-docs.ts';
import { statusDocs } from './status-docs.ts';

/** Everything that `node scripts/generate.ts` writes, and that a test keeps from going stale. */
export const generators: Generator[] = [
  // One a line.
  crdFiles,
  policyFiles,
  installationFiles,
  chartFiles,
  argocdFiles,
  functionCode,
  functionDocs,
  apiDocs,
  admissionDocs,
  settingsDocs,
  statusDocs,
];
