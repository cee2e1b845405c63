# Calls a service of yours when drift is found. Needs Knative Eventing: see docs/cloudevents.md.
# Apply it in the operator's namespace.
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: default
---
apiVersion: sources.knative.dev/v1
kind: SinkBinding
metadata:
  name: neutron-bridge
spec:
  subject: { apiVersion: apps/v1, kind: Deployment, name: neutron-bridge }
  sink:
    ref: { apiVersion: eventing.knative.dev/v1, kind: Broker, name: default }
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: neutron-drift
spec:
  broker: default
  filter:
    attributes:
      type: io.c5c3.openstack.neutron.lifecycle.OVNDriftDetected.v1
  subscriber:
    ref: { apiVersion: serving.knative.dev/v1, kind: Service, name: open-ticket }
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: open-ticket
  labels:
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    spec:
      containers:
        - image: registry.example/open-ticket:1 # your own
          # The namespace enforces Pod Security `restricted`, which asks for all of this.
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
