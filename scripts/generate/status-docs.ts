import { aggregated, commonReasons, conditionReasons } from '#shared/api/conditions.ts';
import { eventReasons } from '#shared/api/events.ts';
import { code, type GeneratedFile, markdownFile, markdownTable } from './files.ts';

const eventsIntro = `# Events

The operator raises a Kubernetes event once for each change that you may want to know of. For the present state, read the
[conditions](conditions.md). The reasons below do not change between versions, so your alerts may match on them. The events are also
available as a [metric](monitoring.md#of-a-resource) and as [CloudEvents](cloudevents.md).

The reporting component is \`neutronmetadataagent-controller\` for an agent, and \`neutron-controller\` otherwise.

\`\`\`sh
kubectl get events --field-selector reason=DBSyncFailed -w
kubectl get events --field-selector type=Warning,reportingComponent=neutron-controller -w
\`\`\``;

const withoutEvent = `## What raises no event

Waiting raises none. Reasons such as \`DBSyncInProgress\` show only in a condition.

A refused release raises one event when the refusal begins, and another if its message changes. Three refusals show only in
\`DatabaseReady\`: \`InstalledReleaseEdited\`, a tag of another release, and an image that is refused after an abort.`;

const ofBridge = `## Events of the bridge

The bridge raises two events of its own, with the reporting component \`neutron-bridge\`. They are in no metric and no CloudEvent.

| Reason | Type | When |
|---|---|---|
| \`FunctionUnavailable\` | Warning | A function [has not worked](troubleshooting.md#a-function-that-does-not-run) on the resource for 20 seconds. The event is repeated every 10 minutes. |
| \`FunctionAvailable\` | Normal | That function works again. |`;

const conditionsIntro = `# Conditions

This page lists every condition with its reasons. For advice on one that is False, run \`kubectl neutron status\`. The
[glossary](glossary.md) explains the operator's own words. A reason that *stalls* will not pass until a person acts. The phases and
reasons of an OVNRepair are in [ovn-drift.md](ovn-drift.md#repairing).

\`Ready\` is True only when every condition in the next table is True for the current generation. So it is False after each edit,
until the operator has carried that edit out.`;

const stalled = `\`Stalled\` is True while one of the conditions that \`Ready\` needs has a reason that stalls, for the current generation. It repeats
that reason and its message, and is absent otherwise. [GitOps tools](gitops.md) take it as a failure.`;

function reasonTable(
  reasons: Record<string, readonly [string, string, string?]>,
  second: string,
  third: string,
): string {
  return markdownTable(
    ['Reason', second, third],
    Object.entries(reasons).map(([reason, [outcome, meaning, mark]]) => [
      code(reason),
      mark === 'stalls' ? `${outcome}, stalls` : outcome,
      meaning,
    ]),
  );
}

/** The reference pages of events and of conditions. */
export function statusDocs(): GeneratedFile[] {
  const summed = Object.entries(aggregated).map(([kind, types = []]) => [
    kind,
    types.map(code).join(', '),
  ]);
  return [
    markdownFile('docs/events.md', [
      eventsIntro,
      '## Reasons',
      reasonTable(eventReasons, 'Type', 'When'),
      ofBridge,
      withoutEvent,
    ]),
    markdownFile('docs/conditions.md', [
      conditionsIntro,
      markdownTable(['Kind', 'Ready needs'], summed),
      ...Object.entries(conditionReasons).flatMap(([type, reasons]) => [
        `## ${type}`,
        type === 'Stalled' ? stalled : reasonTable(reasons, 'Status', 'Meaning'),
      ]),
      '## On any condition',
      "`InvalidSpec`, and a cluster that is not registered, show on a Neutron's `SecretsReady` and an agent's `ChassisReady`.",
      reasonTable(commonReasons, 'Status', 'Meaning'),
    ]),
  ];
}
