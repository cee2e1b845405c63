# Every rule aggregates the scrape's own labels away, so that a change of leader is no change of state. Only `cluster`
# stays. An alert about a resource has the labels kind, namespace and name, and one about a Neutron also neutron:
# `labels` adds those that its series lack. A rule for several kinds gets `neutron` by joining kind and name, and
# keeping the name only after "Neutron/".
# A failure is matched as a stored condition, which needs no earlier sample, and as a rise of its counter, which
# catches one that is over before the next scrape.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: neutron
  labels:
    app.kubernetes.io/name: neutron-bridge
spec:
  groups:
    - name: neutron-service
      rules:
        - alert: NeutronNotReady
          # An upgrade and a repair have alerts of their own for taking too long.
          expr: |
            label_replace(label_join(
              max by (cluster, kind, namespace, name) (
                last_over_time(neutron_operator_condition{kind!="OVNRepair", type="Ready", status!="True"}[2m])
              ),
              "neutron", "/", "kind", "name"
            ), "neutron", "$1", "neutron", "Neutron/(.*)|.*")
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_upgrade_phase[2m])
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_api_stopped{cause=~"spec|repair"}[2m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been Ready for 15 minutes."
            description: "`kubectl neutron status` names the cause and the next step."
            runbook_url: docs/runbook.md#neutronnotready
        - alert: NeutronAPIDown
          # The other reasons of NeutronAPIReady say that the operator could not ask.
          expr: |
            max by (cluster, namespace, neutron) (label_replace(
              last_over_time(neutron_operator_condition{
                type="NeutronAPIReady",
                reason=~"EndpointNotReady|APIUnhealthy|HealthCheckTimeout|ConnectionFailed|HealthCheckFailed"
              }[2m]),
              "neutron", "$1", "name", "(.*)"
            ))
            and on (cluster, namespace, neutron) last_over_time(neutron_operator_api_served[2m]) == 1
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_api_stopped[2m])
          for: 5m
          labels:
            severity: critical
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The API of {{ $labels.namespace }}/{{ $labels.neutron }} is down.
            description: It has no ready pod, or does not answer. Its conditions NeutronAPIReady and DeploymentReady say why.
            runbook_url: docs/runbook.md#neutronapidown
        - alert: NeutronAPICheckFailing
          expr: |
            min by (cluster, namespace, neutron) (last_over_time(neutron_operator_api_check_success[2m])) == 0
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_api_stopped[2m])
            unless on (cluster, namespace, neutron) label_replace(
              neutron_operator_condition{type="NeutronAPIReady", status="False"},
              "neutron", "$1", "name", "(.*)"
            )
          for: 5m
          labels:
            severity: critical
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The API of {{ $labels.namespace }}/{{ $labels.neutron }} answers, but a request with a token fails.
            description: Its APICheckPassing condition has the error. Look at Keystone and the database.
            runbook_url: docs/runbook.md#neutronapicheckfailing
        - alert: NeutronAPIStoppedTooLong
          expr: max by (cluster, namespace, neutron) (last_over_time(neutron_operator_api_stopped{cause=~"repair|upgrade"}[2m]))
          for: 30m
          labels:
            severity: critical
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: A repair or a skip-level upgrade has held the API of {{ $labels.namespace }}/{{ $labels.neutron }} down for 30 minutes.
            description: status.hold names the OVNRepair, whose message says what it waits for. Without one, DatabaseReady says it.
            runbook_url: docs/runbook.md#neutronapistoppedtoolong
        - alert: NeutronRolloutFailed
          # A pod in a crash loop can be ready between two crashes. The long window bridges that.
          expr: |
            label_replace(label_join(
              max by (cluster, kind, namespace, name, type) (last_over_time(neutron_operator_condition{
                type=~"DeploymentReady|WorkersReady|DaemonSetReady",
                reason="RolloutFailed"
              }[5m])),
              "neutron", "/", "kind", "name"
            ), "neutron", "$1", "neutron", "Neutron/(.*)|.*")
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: A pod of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} crashes or cannot start.
            description: Its {{ $labels.type }} condition has the pod's own reason. Older pods may still be serving.
            runbook_url: docs/runbook.md#neutronrolloutfailed
        - alert: NeutronSuspendedTooLong
          expr: |
            label_replace(label_join(
              max by (cluster, kind, namespace, name) (
                last_over_time(neutron_operator_condition{type="Suspended", status="True"}[2m])
              ),
              "neutron", "/", "kind", "name"
            ), "neutron", "$1", "neutron", "Neutron/(.*)|.*")
          for: 6h
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been suspended for 6 hours."
            description: No edit and no new credential reaches its pods. Unset spec.suspend.
            runbook_url: docs/runbook.md#neutronsuspendedtoolong

    - name: neutron-database
      rules:
        - alert: NeutronDBSyncFailed
          expr: |
            max by (cluster, namespace, name) (
              last_over_time(neutron_operator_condition{type="DatabaseReady", reason="DBSyncFailed"}[2m])
            )
            or (
              max by (cluster, namespace, name) (last_over_time(neutron_operator_events_total{reason="DBSyncFailed"}[2m]))
              > min by (cluster, namespace, name) (min_over_time(neutron_operator_events_total{reason="DBSyncFailed"}[10m]))
            )
          labels:
            severity: critical
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: The db-sync Job of {{ $labels.namespace }}/{{ $labels.name }} failed.
            description: Read its log with `kubectl -n {{ $labels.namespace }} logs job/{{ $labels.name }}-db-sync`.
            runbook_url: docs/runbook.md#neutrondbsyncfailed
        - alert: NeutronMigrationCannotStart
          expr: |
            max by (cluster, namespace, name) (
              last_over_time(neutron_operator_condition{type="DatabaseReady", reason="MigrationCannotStart"}[2m])
            )
          labels:
            severity: warning
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: The pod of a migration Job of {{ $labels.namespace }}/{{ $labels.name }} cannot start.
            description: Its DatabaseReady condition says what the pod waits for.
            runbook_url: docs/runbook.md#neutronmigrationcannotstart
        - alert: NeutronUpgradeRefused
          expr: |
            max by (cluster, namespace, name, reason) (last_over_time(neutron_operator_condition{
              type="DatabaseReady",
              reason=~"VersionParseError|DowngradeNotSupported|UpgradePathInvalid|ImageReleaseMismatch|UpgradeTargetChanged|InstalledReleaseEdited|AbortUnconfirmed|OfflineMigrationsPending"
            }[2m]))
          labels:
            severity: warning
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} stands refused: {{ $labels.reason }}."
            description: The message of its DatabaseReady condition says what to change.
            runbook_url: docs/runbook.md#neutronupgraderefused
        - alert: NeutronUpgradeFailed
          expr: |
            max by (cluster, namespace, name, reason) (last_over_time(
              neutron_operator_condition{type="DatabaseReady", reason=~"(Expand|Migrate|Verify|Contract)Failed"}[2m]
            ))
            or (
              max by (cluster, namespace, name, reason) (
                last_over_time(neutron_operator_events_total{reason=~"(Expand|Migrate|Verify|Contract)Failed"}[2m])
              )
              > min by (cluster, namespace, name, reason) (
                min_over_time(neutron_operator_events_total{reason=~"(Expand|Migrate|Verify|Contract)Failed"}[10m])
              )
            )
          labels:
            severity: critical
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "An upgrade Job of {{ $labels.namespace }}/{{ $labels.name }} failed: {{ $labels.reason }}."
            description: The upgrade stays in its phase. Read the log of the Job that DatabaseReady names.
            runbook_url: docs/runbook.md#neutronupgradefailed
        - alert: NeutronUpgradeGuardFailed
          expr: |
            max by (cluster, namespace, name, reason) (last_over_time(neutron_operator_condition{
              type="DatabaseReady", reason=~"BackupFailed|UpgradeCheckFailed|UpgradeRolledBack"
            }[2m]))
          labels:
            severity: warning
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "The upgrade policy of {{ $labels.namespace }}/{{ $labels.name }} has stopped an upgrade: {{ $labels.reason }}."
            description: The installed release serves, unless a skip-level upgrade has stopped it. The message of its DatabaseReady condition has the cause.
            runbook_url: docs/runbook.md#neutronupgradeguardfailed
        - alert: NeutronUpgradeStuck
          # A pause, and a stop that the user has asked for, are rest.
          expr: |
            max by (cluster, namespace, neutron, phase) (last_over_time(neutron_operator_upgrade_phase[2m]))
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_upgrade_paused[2m])
            unless on (cluster, namespace, neutron) label_replace(
              last_over_time(neutron_operator_condition{type="DatabaseReady", reason=~"Stopping|Stopped"}[2m]),
              "neutron", "$1", "name", "(.*)"
            )
          for: 30m
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.neutron }} has been in {{ $labels.phase }} for 30 minutes."
            description: Its DatabaseReady condition says what the upgrade waits for.
            runbook_url: docs/runbook.md#neutronupgradestuck
        - alert: NeutronSchemaRefused
          expr: |
            max by (cluster, namespace, name, reason) (last_over_time(neutron_operator_condition{
              type="DatabaseReady",
              reason=~"SchemaNewerThanImage|SchemaOlderThanImage|SchemaMissing|SchemaForeign"
            }[2m]))
          labels:
            severity: critical
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "The schema of {{ $labels.namespace }}/{{ $labels.name }} does not fit its migration: {{ $labels.reason }}."
            description: The Job has changed nothing. The DatabaseReady condition says what the schema is, and the way out.
            runbook_url: docs/runbook.md#neutronschemarefused
        - alert: NeutronDatabaseHeld
          expr: |
            max by (cluster, namespace, name, reason) (last_over_time(neutron_operator_condition{
              type="DatabaseReady",
              reason=~"SchemaInUse|DatabaseMoveUnconfirmed|OtherReleaseRunning"
            }[2m]))
          labels:
            severity: warning
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} is kept from its database: {{ $labels.reason }}."
            description: The message of its DatabaseReady condition says what to change.
            runbook_url: docs/runbook.md#neutrondatabaseheld
        - alert: NeutronAbortedAfterContract
          expr: |
            max by (cluster, namespace, name) (last_over_time(
              neutron_operator_condition{type="SchemaMatchesRelease", reason="AbortedAfterContractStarted"}[2m]
            ))
          labels:
            severity: critical
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: An upgrade of {{ $labels.namespace }}/{{ $labels.name }} was aborted after contract had started.
            description: The schema may lack what the running release needs. Upgrade again, or restore the database.
            runbook_url: docs/runbook.md#neutronabortedaftercontract
        - alert: NeutronSchemaLeftExpanded
          expr: |
            max by (cluster, namespace, name) (
              last_over_time(neutron_operator_condition{type="SchemaMatchesRelease", reason="SchemaExpanded"}[2m])
            )
          for: 6h
          labels:
            severity: warning
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: An aborted upgrade has left the schema of {{ $labels.namespace }}/{{ $labels.name }} expanded.
            description: Changes roll out without db-sync until an upgrade completes. Upgrade again.
            runbook_url: docs/runbook.md#neutronschemaleftexpanded
        - alert: NeutronMovedToEmptyDatabase
          expr: |
            max by (cluster, namespace, name) (
              last_over_time(neutron_operator_condition{type="DatabaseConfirmed", reason="MovedToEmptyDatabase"}[2m])
            )
          labels:
            severity: critical
            kind: Neutron
            neutron: "{{ $labels.name }}"
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} has moved to a database without networks."
            description: Set spec.database back, or confirm the move as the DatabaseConfirmed condition says.
            runbook_url: docs/runbook.md#neutronmovedtoemptydatabase

    - name: neutron-ovn
      rules:
        - alert: NeutronOVNSecurityDrift
          expr: |
            max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_findings{severity="security"}[2m])
            ) > 0
            and on (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_findings_lasting_seconds{severity="security"}[2m]) >= 600
              or time() - last_over_time(neutron_operator_ovn_audit_timestamp_seconds[2m]) > 1800
            )
          labels:
            severity: critical
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: OVN lets traffic through that {{ $labels.namespace }}/{{ $labels.neutron }} forbids.
            description: "Audits keep finding this, or no audit has refuted it for 30 minutes. Findings: {{ $value }}. status.ovnAudit names the report."
            runbook_url: docs/runbook.md#neutronovnsecuritydrift
        - alert: NeutronOVNConnectivityDrift
          expr: |
            max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_findings{severity="connectivity"}[2m])
            ) > 0
            and on (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_findings_lasting_seconds{severity="connectivity"}[2m]) >= 600
              or time() - last_over_time(neutron_operator_ovn_audit_timestamp_seconds[2m]) > 1800
            )
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: OVN breaks traffic that {{ $labels.namespace }}/{{ $labels.neutron }} allows.
            description: "Audits keep finding this, or no audit has refuted it for 30 minutes. Findings: {{ $value }}. status.ovnAudit names the report."
            runbook_url: docs/runbook.md#neutronovnconnectivitydrift
        - alert: NeutronOVNChangesPending
          expr: |
            max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_pending_lasting_seconds[2m])
            ) >= 1500
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: A change in {{ $labels.namespace }}/{{ $labels.neutron }} has not reached OVN for 25 minutes.
            description: Neutron's maintenance worker should have written it by now. The audit's report lists it as pending.
            runbook_url: docs/runbook.md#neutronovnchangespending
        - alert: NeutronOVNAuditInconclusive
          expr: |
            max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_verdict{verdict="inconclusive"}[2m])
            )
          for: 20m
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The audits of {{ $labels.namespace }}/{{ $labels.neutron }} prove nothing.
            description: Drift would go unnoticed. The OVNAuditInSync condition gives the cause.
            runbook_url: docs/runbook.md#neutronovnauditinconclusive
        - alert: NeutronOVNAuditOverdue
          expr: |
            time() - max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_audit_due_timestamp_seconds[2m])
            ) > 1200
            unless on (cluster, namespace, neutron) (
              last_over_time(neutron_operator_upgrade_phase[2m])
              unless on (cluster, namespace, neutron) last_over_time(neutron_operator_upgrade_paused[2m])
            )
          for: 10m
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: A scheduled audit of {{ $labels.namespace }}/{{ $labels.neutron }} is half an hour late.
            description: Drift would go unnoticed. The OVNAuditScheduled condition says what the schedule waits for.
            runbook_url: docs/runbook.md#neutronovnauditoverdue
        - alert: NeutronOVNComparisonFailed
          expr: |
            max by (cluster, namespace, neutron) (label_replace(
              last_over_time(neutron_operator_condition{type="OVNDBSyncReady", reason="OVNDBSyncJobFailed"}[2m]),
              "neutron", "$1", "name", "(.*)"
            ))
            or (
              max by (cluster, namespace, neutron) (last_over_time(neutron_operator_ovn_db_sync_total{result="failed"}[2m]))
              > min by (cluster, namespace, neutron) (min_over_time(neutron_operator_ovn_db_sync_total{result="failed"}[10m]))
            )
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: A scheduled OVN sync run of {{ $labels.namespace }}/{{ $labels.neutron }} failed.
            description: Its OVNDBSyncReady condition names the Job.
            runbook_url: docs/runbook.md#neutronovncomparisonfailed
        - alert: NeutronOVNComparisonInconclusive
          expr: |
            max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_comparison_verdict{verdict="inconclusive"}[2m])
            )
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The newest OVN comparison of {{ $labels.namespace }}/{{ $labels.neutron }} proves nothing.
            description: The Job may even have succeeded. The OVNInSync condition says what its log lacks.
            runbook_url: docs/runbook.md#neutronovncomparisoninconclusive
        - alert: NeutronOVNComparisonOverdue
          expr: |
            time() - max by (cluster, namespace, neutron) (
              last_over_time(neutron_operator_ovn_comparison_due_timestamp_seconds[2m])
            ) > 3600
            unless on (cluster, namespace, neutron) last_over_time(neutron_operator_upgrade_phase[1h])
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: A scheduled OVN comparison of {{ $labels.namespace }}/{{ $labels.neutron }} is an hour late.
            description: Look at the CronJob {{ $labels.neutron }}-ovn-db-sync and its pods.
            runbook_url: docs/runbook.md#neutronovncomparisonoverdue
        - alert: NeutronOVNDriftLasting
          # Drift whose age was not stored counts as old enough.
          expr: |
            sum by (cluster, namespace, neutron) (
              max by (cluster, namespace, neutron, object, missing_from) (
                last_over_time(neutron_operator_ovn_drift_persistent_objects[2m])
                unless last_over_time(neutron_operator_ovn_drift_persistent_seconds[2m]) < 600
              )
            ) > 0
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: Comparisons 10 minutes or more apart found the same drift in {{ $labels.namespace }}/{{ $labels.neutron }}.
            description: "{{ $value }} objects differ between Neutron and OVN. status.drift names the report."
            runbook_url: docs/runbook.md#neutronovndriftlasting
        - alert: NeutronOVNRepairFailed
          expr: max by (cluster, namespace, neutron, repair) (last_over_time(neutron_operator_ovn_repair_failed[2m]))
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The OVNRepair {{ $labels.repair }} of {{ $labels.namespace }}/{{ $labels.neutron }} failed.
            description: It may have done part of its work. Read its status, then compare again.
            runbook_url: docs/runbook.md#neutronovnrepairfailed
        - alert: NeutronOVNSyncLeftInRepairMode
          expr: max by (cluster, namespace, neutron) (last_over_time(neutron_operator_ovn_db_sync_mode{mode="repair"}[2m]))
          for: 1h
          labels:
            severity: warning
            kind: Neutron
            name: "{{ $labels.neutron }}"
          annotations:
            summary: The OVN sync schedule of {{ $labels.namespace }}/{{ $labels.neutron }} is in repair mode.
            description: Each run deletes from OVN what Neutron does not know. Set spec.ovnDBSync.syncMode to log.
            runbook_url: docs/runbook.md#neutronovnsyncleftinrepairmode

    - name: neutron-operator
      rules:
        - alert: NeutronChildrenAbandoned
          expr: |
            label_replace(label_join(
              time() - max by (cluster, kind, namespace, name) (
                max_over_time(neutron_operator_children_abandoned_timestamp_seconds[1h])
              ) < 3600,
              "neutron", "/", "kind", "name"
            ), "neutron", "$1", "neutron", "Neutron/(.*)|.*")
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} left children on its target cluster."
            description: They keep running. Delete the objects there that have the label openstack.c5c3.io/owner-name={{ $labels.name }}.
            runbook_url: docs/runbook.md#neutronchildrenabandoned
        - alert: NeutronBridgeDown
          # A cluster whose bridge is not scraped has no series, so its name comes from those of the last day.
          expr: |
            (
              group by (cluster) (last_over_time(neutron_operator_leader[1d]))
              unless on (cluster) neutron_operator_leader == 1
            )
            or absent_over_time(neutron_operator_leader[1d])
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: No replica of the Neutron bridge leads, or none is scraped.
            description: Without a leader nothing is reconciled, and no other Neutron alert can fire.
            runbook_url: docs/runbook.md#neutronbridgedown
        - alert: NeutronBridgeBlind
          expr: |
            max by (cluster, kind) (
              neutron_operator_watches{target_cluster="", required="true", state=~"starting|refused|failing"}
              or neutron_operator_watches{target_cluster="", kind="Neutron", state="unserved"}
            )
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: The Neutron bridge cannot watch {{ $labels.kind }}.
            description: Changes of that kind wake no function. The bridge's log has the API server's answer.
            runbook_url: docs/runbook.md#neutronbridgeblind
        - alert: NeutronTargetClusterBlind
          expr: |
            max by (cluster, target_cluster) (
              neutron_operator_watches{target_cluster!="", state=~"starting|failing"}
              or neutron_operator_watches{target_cluster!="", kind=~"Secret|Deployment|DaemonSet|Job|Pod", state="refused"}
            )
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: The Neutron bridge cannot watch the target cluster {{ $labels.target_cluster }}.
            description: Check that it answers, and the credentials in its registration Secret.
            runbook_url: docs/runbook.md#neutrontargetclusterblind
        - alert: NeutronFunctionUnreachable
          # Only a delivery finds out that a function is back, so one has to be waiting.
          expr: |
            max by (cluster, function) (
              neutron_operator_function_down == 1
              and neutron_operator_queue_depth + neutron_operator_deliveries_in_flight > 0
            )
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: The function {{ $labels.function }} has taken no call for 5 minutes.
            description: Its work stands still, and its conditions are stale. Look at its Service and its pods.
            runbook_url: docs/runbook.md#neutronfunctionunreachable
        - alert: NeutronFunctionFailing
          expr: max by (cluster, function) (neutron_operator_failing_resources) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Calls to the function {{ $labels.function }} have been failing for 15 minutes.
            description: The bridge's log names each resource and the cause.
            runbook_url: docs/runbook.md#neutronfunctionfailing
