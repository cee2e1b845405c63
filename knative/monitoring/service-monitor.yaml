# Only the bridge is scraped, so that no scrape keeps a function from scaling to zero.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: neutron-bridge
  labels:
    app.kubernetes.io/name: neutron-bridge
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: neutron-bridge
  endpoints:
    - port: metrics
      interval: 30s
      # Keeps a resource's own `namespace` label from being replaced by the bridge's.
      honorLabels: true
