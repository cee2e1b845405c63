# What examples/neutron.yaml needs beside it, sized for a trial. See docs/first-neutron.md for the operators of these kinds.
# Replace each change-me. For the Keystone user and the broker, give the credentials that exist there.
apiVersion: v1
kind: Secret
metadata: { name: neutron-db, namespace: openstack }
stringData:
  username: neutron
  password: change-me
---
apiVersion: v1
kind: Secret
metadata: { name: neutron-service-user, namespace: openstack }
stringData:
  password: change-me
---
apiVersion: v1
kind: Secret
metadata: { name: neutron-messaging, namespace: openstack }
stringData:
  transport_url: rabbit://neutron:change-me@rabbitmq.openstack.svc:5672/
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: { name: openstack-db, namespace: openstack }
spec:
  storage: { size: 5Gi }
---
apiVersion: memcached.c5c3.io/v1beta1
kind: Memcached
metadata: { name: openstack-memcached, namespace: openstack }
spec:
  replicas: 1
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata: { name: ovn, namespace: openstack }
spec:
  tls:
    issuerRef: { name: ovn-ca, kind: ClusterIssuer } # a CA issuer of cert-manager, for OVN alone
