import { expect, type TestContext } from 'vitest';
import type { AuditReport } from '#shared/api/audit-report.ts';
import { AUDIT_ANNOTATION, type AuditRequest } from '#shared/api/audit-status.ts';
import { AUDIT_COMPONENT } from '#shared/api/names.ts';
import { type RepairStatus, repairStatus } from '#shared/api/repair.ts';
import type { KindName } from '#shared/kube/kinds.ts';
import type { KubeObject } from '#shared/kube/object.ts';
import { type JobResult, resultLine } from '#shared/ovn/job/protocol.ts';
import { type Behaviour, type Pod, succeed, waitFor } from '../cluster/index.ts';
import { drifted, outcomes, undoRecord } from '../fixtures/audits.ts';
import { type Site, type SiteOptions, startSite } from './index.ts';

export const AUDIT_CRON_JOB = 'neutron-ovn-audit';
export const OWN_IMAGE = 'registry.example.test/neutron-functions:1';

/** The options of a site whose operator knows its image. */
export const withImage: SiteOptions = { settings: { ownImage: OWN_IMAGE } };

/** A schedule that does not fire during a test. */
export const auditedRarely = { ovnAudit: { schedule: '0 0 29 2 *' } };

/** A pod that gives this answer. */
export const answer = (result: JobResult): Behaviour => succeed(resultLine(result));

/** A pod that finds this. */
export const finds = (report: AuditReport): Behaviour => answer({ type: 'report', report });

/** By the program's task, or else by a pod's container. */
type Cast = Record<string, Behaviour | undefined>;

/** The task of a pod that runs our program. */
export function taskOf({ container, command }: Pod): string | undefined {
  return container === AUDIT_COMPONENT ? command[2] : undefined;
}

/** A site whose audits find drift, which a repair mends unless a test says otherwise. */
export class AuditedSite {
  readonly site: Site;
  /** Where the pods run. */
  readonly home: Site;
  readonly #started = new Map<string, string>();
  readonly #cast: Cast = {};

  constructor(site: Site, home = site) {
    this.site = site;
    this.home = home;
    this.play({
      audit: finds(drifted),
      plan: answer({ type: 'plan', record: undoRecord(drifted) }),
      repair: answer(outcomes('mended', 'mended')),
      undo: answer(outcomes('undone', 'undone')),
    });
  }

  /** Installs a Neutron with these changes to its spec. */
  static async start({ onTestFinished }: TestContext, spec: object = {}): Promise<AuditedSite> {
    const audited = new AuditedSite(await startSite({ ...withImage, onTestFinished }));
    await audited.site.install(spec);
    return audited;
  }

  /** The tasks of all the program's pods so far, in order. */
  get started(): string[] {
    return [...this.#started.values()];
  }

  /** Changes how pods behave, running ones included. */
  play(change: Cast): void {
    Object.assign(this.#cast, change);
    this.home.script((pod) => {
      const task = taskOf(pod);
      if (task) {
        this.#started.set(pod.name, task);
      }
      return this.#cast[task ?? pod.container];
    });
  }

  /** Waits until there have been this many pods for a task. */
  async running(task: string, count = 1): Promise<void> {
    await waitFor(
      `pod ${count} for ${task}`,
      () => this.started.filter((each) => each === task).length >= count,
    );
  }

  /** Waits until an object has these fields. */
  matches(
    kind: KindName,
    name: string,
    wanted: object,
    site = this.site,
  ): Promise<KubeObject | undefined> {
    return waitFor(`${kind} ${name} to match ${JSON.stringify(wanted)}`, async () => {
      const object = await site.get(kind, name);
      expect(object).toMatchObject(wanted);
      return object;
    });
  }

  /** Waits until the Neutron's status has these fields. */
  async shows(status: object): Promise<void> {
    await this.matches('Neutron', this.site.name, { status });
  }

  /** Asks for an audit. */
  async ask(request: string): Promise<void> {
    const metadata = { annotations: { [AUDIT_ANNOTATION]: request } };
    await this.site.patch('Neutron', this.site.name, { metadata });
  }

  /** Asks for an audit, and waits for its answer. */
  async audit(request = 'first'): Promise<AuditRequest | undefined> {
    await this.ask(request);
    await this.shows({ ovnAuditRequest: { request, phase: 'Finished' } });
    return (await this.site.status()).ovnAuditRequest;
  }

  /** Creates an OVNRepair that approves the usual findings. */
  async repair(changes: object = {}, name = 'fix'): Promise<void> {
    const { cluster, namespace } = this.site;
    const spec = { neutronRef: { name: this.site.name }, approvedReport: drifted.id, ...changes };
    await cluster.kube.create({ kind: 'OVNRepair', namespace }, { metadata: { name }, spec });
  }

  /** Waits until an OVNRepair's status has these fields. */
  async reaches(status: object, name = 'fix'): Promise<RepairStatus> {
    return repairStatus.parse((await this.matches('OVNRepair', name, { status }))?.status);
  }

  /** Waits until the audit after an OVNRepair has finished. */
  async followedUp(name = 'fix'): Promise<void> {
    const request = expect.stringMatching(new RegExp(` OVNRepair ${name}$`));
    await this.shows({ ovnAuditFollowUp: { request, phase: 'Finished' } });
  }
}
