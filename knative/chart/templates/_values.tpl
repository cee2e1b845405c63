{{/*
Works out what the generated templates need from the values, as knative/source/from-values.ts does for
`kubectl neutron manifests`. A template can return only text, so the results are JSON.
*/}}

{{/* `$all`: what holds for the whole release. */}}
{{- define "neutron.all" -}}
{{- include "neutron.check" . }}
{{- $values := .Values }}
{{- $facts := .Files.Get "facts.yaml" | fromYaml }}
{{- $settings := $values.settings | default dict }}
{{- $all := dict }}

{{- /* Which parts are installed. */}}
{{- $components := $values.only | default $facts.components }}
{{- if $values.targetRole }}
  {{- $components = list }}
{{- end }}
{{- $isWhole := not (or $values.only $values.targetRole) }}
{{- $hasBridge := has "bridge" $components }}
{{- $_ := set $all "components" $components }}
{{- $_ = set $all "crds" (and $values.crds $isWhole) }}
{{- $_ = set $all "namespaces" (and $values.namespaces $isWhole) }}
{{- $_ = set $all "monitoring" (and $values.monitoring.enabled $hasBridge) }}
{{- $_ = set $all "planRole" (and $values.planRole $hasBridge) }}

{{- /* Where the roles go. An empty CLUSTERS_NAMESPACE turns target clusters off. */}}
{{- $watch := $values.watch | default list | uniq }}
{{- $clusters := dig "CLUSTERS_NAMESPACE" $facts.clustersNamespace $settings }}
{{- $_ = set $all "watch" $watch }}
{{- $_ = set $all "clustersNamespace" $clusters }}
{{- $_ = set $all "roleNamespaces" (concat $watch (list $clusters .Release.Namespace) | compact | uniq) }}
{{- $_ = set $all "leaseName" (dig "LEASE_NAME" $facts.leaseName $settings) }}
{{- $_ = set $all "probeByProxy" (eq (dig "HEALTH_PROBE" "" $settings) "proxy") }}

{{- $_ = set $all "pullSecrets" ($values.image.pullSecrets | default list | uniq) }}
{{- $_ = set $all "knative" (include "neutron.usesKnative" (list . $components)) }}
{{- $_ = set $all "knativeNamespaces" (uniq $values.knative.namespaces) }}

{{- if and $values.podDisruptionBudget.enabled (gt (int $values.replicas) 1) }}
  {{- $_ = set $all "budget" (omit $values.podDisruptionBudget "enabled" | default (dict "maxUnavailable" 1)) }}
{{- end }}

{{- $_ = set $all "monitoringLabels" ($values.monitoring.labels | default dict) }}
{{- $_ = set $all "runbookBase" "" }}
{{- with $values.monitoring.runbookUrl }}
  {{- $_ = set $all "runbookBase" (print (regexReplaceAll "(/docs/runbook\\.md|/)$" . "") "/") }}
{{- end }}

{{- $dns := $values.networkPolicy.dns }}
{{- $_ = set $all "dnsNamespace" ($dns.namespaceSelector | default (dict "kubernetes.io/metadata.name" "kube-system")) }}
{{- $_ = set $all "dnsPods" ($dns.podSelector | default (dict "k8s-app" "kube-dns")) }}

{{- toJson $all }}
{{- end }}

{{/* `$pod`: what holds for one component. Takes the root, the component and the settings that it reads. */}}
{{- define "neutron.pod" -}}
{{- $root := index . 0 }}
{{- $component := index . 1 }}
{{- $reads := index . 2 | splitList " " }}
{{- $values := $root.Values }}

{{- /* A component's own value replaces the general one. */}}
{{- $pod := omit $values "image" "components" "global" }}
{{- range $key, $value := get ($values.components | default dict) $component | default dict }}
  {{- $_ := set $pod $key $value }}
{{- end }}
{{- $resources := $pod.resources | default dict }}
{{- $_ := set $pod "requests" ($resources.requests | default dict) }}
{{- $_ = set $pod "limits" ($resources.limits | default dict) }}
{{- $_ = set $pod "podLabels" ($pod.podLabels | default dict) }}
{{- $_ = set $pod "podAnnotations" ($pod.podAnnotations | default dict) }}

{{- if not $pod.image }}
  {{- $tag := include "neutron.text" (dig "tag" "" $values.image) | default $root.Chart.AppVersion }}
  {{- $image := print (replace "{name}" $component $values.image.repository) ":" $tag }}
  {{- $_ = set $pod "image" (list $image $values.image.digest | compact | join "@") }}
{{- end }}
{{- $isLatest := regexMatch "^[^:]*$|:latest(@|$)" (base $pod.image) }}
{{- $_ = set $pod "pullPolicy" ($values.image.pullPolicy | default (ternary "Always" "IfNotPresent" $isLatest)) }}

{{- /* Kubernetes would expand $(NAME) in a setting, and reads $$ as $. */}}
{{- $env := list }}
{{- range $name, $value := $values.settings }}
  {{- if has $name $reads }}
    {{- $env = append $env (dict "name" $name "value" (include "neutron.text" $value | replace "$" "$$")) }}
  {{- end }}
{{- end }}
{{- $_ = set $pod "env" (concat $env ($pod.extraEnv | default list)) }}

{{- toJson $pod }}
{{- end }}

{{/* A value as text. `toString` would make 1e+06 of a large number. */}}
{{- define "neutron.text" -}}
{{ kindIs "string" . | ternary . (toJson .) }}
{{- end }}

{{/*
Not empty if this release should have the namespace of the registrations. Helm refuses an object that it does not own,
so a namespace that another operator or release has made is left alone.
*/}}
{{- define "neutron.ownsRegistrations" -}}
{{- $name := (include "neutron.all" . | fromJson).clustersNamespace }}
{{- if and $name (ne $name .Release.Namespace) }}
  {{- $found := lookup "v1" "Namespace" "" $name }}
  {{- $annotations := dig "metadata" "annotations" dict $found }}
  {{- $owner := list (get $annotations "meta.helm.sh/release-namespace") (get $annotations "meta.helm.sh/release-name") }}
  {{- if or (not $found) (deepEqual $owner (list .Release.Namespace .Release.Name)) }}true{{ end }}
{{- end }}
{{- end }}

{{/*
Not empty if the functions are Knative Services. Takes the root and the components. With `auto`, a release that runs
Deployments keeps them when Knative is installed later. Helm knows single kinds only when it has asked a cluster.
*/}}
{{- define "neutron.usesKnative" -}}
{{- $root := index . 0 }}
{{- $wanted := toString $root.Values.knative.enabled }}
{{- $served := $root.Capabilities.APIVersions }}
{{- if and (eq $wanted "auto") ($served.Has "apps/v1/Deployment") }}
  {{- $function := without (index . 1) "bridge" | first | default "gate" }}
  {{- $deployment := lookup "apps/v1" "Deployment" $root.Release.Namespace (print "neutron-" $function) }}
  {{- if and ($served.Has "serving.knative.dev/v1") (not $deployment) }}true{{ end }}
{{- else if ne $wanted "false" }}true{{ end }}
{{- end }}

{{/* Refuses what values.schema.json cannot, or could only with an obscure message. */}}
{{- define "neutron.check" -}}
{{- $values := .Values }}
{{- if and (hasKey $values.podDisruptionBudget "minAvailable") (hasKey $values.podDisruptionBudget "maxUnavailable") }}
  {{- fail "podDisruptionBudget: give minAvailable or maxUnavailable, not both" }}
{{- end }}
{{- if and $values.networkPolicy.enabled (not $values.networkPolicy.kubeApiServer.cidrs) }}
  {{- fail "networkPolicy.kubeApiServer.cidrs: give the API server's addresses" }}
{{- end }}

{{- /* The general pod values, and each component's, by the path under which they are given. */}}
{{- $facts := .Files.Get "facts.yaml" | fromYaml }}
{{- $pods := dict "" $values }}
{{- range $component, $pod := $values.components }}
  {{- $_ := set $pods (printf "components.%s." $component) ($pod | default dict) }}
{{- end }}
{{- range $path, $pod := $pods }}
  {{- range $pod.extraEnv }}
    {{- if has .name $facts.allSettings }}
      {{- fail (printf "%sextraEnv has %s: give a setting under `settings`" $path .name) }}
    {{- end }}
  {{- end }}
  {{- range $label, $_ := $pod.podLabels }}
    {{- if has $label $facts.ownLabels }}
      {{- fail (printf "%spodLabels has %s: the operator sets this label" $path $label) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Helm knows single kinds only when it has asked a cluster. */}}
{{- $served := .Capabilities.APIVersions }}
{{- if and ($served.Has "apps/v1/Deployment") (not $values.targetRole) }}
  {{- if and (eq (toString $values.knative.enabled) "true") (not ($served.Has "serving.knative.dev/v1")) }}
    {{- fail "this cluster has no Knative Serving: install it, or set knative.enabled to false or auto" }}
  {{- end }}
  {{- if and $values.monitoring.enabled (not ($served.Has "monitoring.coreos.com/v1")) }}
    {{- fail "monitoring.enabled needs the Prometheus Operator's CRDs, which this cluster lacks" }}
  {{- end }}
{{- end }}
{{- end }}
