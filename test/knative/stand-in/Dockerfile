# Stands in for Neutron's image, so that the cluster needs neither a database nor OVN.
ARG BASE_IMAGE=node:24-slim
FROM ${BASE_IMAGE}
COPY program.cjs /usr/local/bin/uwsgi
COPY program.cjs /usr/local/bin/python3
COPY program.cjs /usr/local/bin/neutron-db-manage
COPY program.cjs /usr/local/bin/neutron-periodic-workers
COPY program.cjs /usr/local/bin/neutron-ovn-maintenance-worker
