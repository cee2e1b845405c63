import { parseAllDocuments } from 'yaml';
import * as z from 'zod';
import type { Installation, Manifest } from './installation.ts';
import { stored } from './stored.ts';

const manifest = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string() }),
});

/** The CRDs and their admission policies, which are the same in every installation. */
export function apiObjects(): Manifest[] {
  return [...objectsIn(stored.crds), ...objectsIn(stored.admission)];
}

/** What knative/monitoring/kustomization.yaml yields, in the installation's namespace. */
export function monitoringObjects({ namespace, monitoring }: Installation): Manifest[] {
  const dashboard = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'neutron-dashboard', labels: { grafana_dashboard: '1' } },
    data: { 'neutron.json': stored.monitoring['dashboard.json'] },
  };
  const objects = [...objectsIn(stored.monitoring, adjustedTo(monitoring)), dashboard];
  return objects.map((object) => {
    const labels = { ...object.metadata.labels, ...monitoring.labels };
    return { ...object, metadata: { ...object.metadata, namespace, labels } };
  });
}

/** Is called with each key and value of a document, and returns the value to use. */
type Reviver = (key: unknown, value: unknown) => unknown;

function adjustedTo({ runbookBase, interval }: Installation['monitoring']): Reviver {
  return (key, value) => {
    if (key === 'runbook_url') {
      return runbookBase + String(value);
    }
    return key === 'endpoints' && Array.isArray(value)
      ? value.map((endpoint: object) => ({ ...endpoint, interval }))
      : value;
  };
}

function objectsIn(files: Record<string, string>, reviver?: Reviver): Manifest[] {
  return (
    Object.entries(files)
      .filter(([name]) => name.endsWith('.yaml'))
      // Kubernetes reads YAML 1.1, in which a bare Off or y is a boolean.
      .flatMap(([, text]) => parseAllDocuments(text, { version: '1.1' }))
      .map((document) => manifest.parse(document.toJS({ reviver })))
  );
}
