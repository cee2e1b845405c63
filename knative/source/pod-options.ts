/** Part of a Kubernetes object, which is passed on as the user wrote it. */
export type Verbatim = Record<string, unknown>;

/** What a user may add to a component's pods. */
export interface PodOptions {
  /** Each replaces the default of the same name. */
  requests: Verbatim;
  limits: Verbatim;
  nodeSelector: Verbatim;
  tolerations: Verbatim[];
  affinity: Verbatim;
  topologySpreadConstraints: Verbatim[];
  priorityClassName: string;
  labels: Verbatim;
  annotations: Verbatim;
  env: Verbatim[];
  volumes: Verbatim[];
  volumeMounts: Verbatim[];
}

/** A pod with nothing added. */
export const plainPod: PodOptions = {
  requests: {},
  limits: {},
  nodeSelector: {},
  tolerations: [],
  affinity: {},
  topologySpreadConstraints: [],
  priorityClassName: '',
  labels: {},
  annotations: {},
  env: [],
  volumes: [],
  volumeMounts: [],
};

/** These fields, but for those that are an empty text, list or map. */
export function withoutEmpty(fields: Record<string, string | object>): Verbatim {
  const filled = Object.entries(fields).filter(([, value]) => Object.keys(value).length > 0);
  return Object.fromEntries(filled);
}
