/** Why a component does not work. The CLI has advice for each. */
export const causes = [
  'NotDeployed',
  'ScaledToZero',
  'ImageNotPulled',
  'PodFails',
  'RevisionFailed',
  'RouteNotReady',
  'Starting',
  'ActivatorDown',
  'Unreachable',
  'TokenRefused',
  'CallFails',
] as const;
export type Cause = (typeof causes)[number];

/** What is wrong with a component. */
export interface Problem {
  cause: Cause;
  message: string;
  /** Only a new version or one replica is at fault, and another still answers. */
  stillServes?: boolean;
}
