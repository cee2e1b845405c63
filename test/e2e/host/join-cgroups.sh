#!/bin/sh
# Usage: join-cgroups.sh CGROUP... -- PROGRAM [ARGUMENT...]
set -eu
while [ "$1" != -- ]; do
  echo $$ >"$1/cgroup.procs"
  shift
done
shift
exec "$@"
