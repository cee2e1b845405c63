# Needs the Prometheus Operator's CRDs. Apply it in the bridge's namespace:
#   kubectl apply --server-side -n NAMESPACE -k knative/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: neutron-dashboard
    files:
      - neutron.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
