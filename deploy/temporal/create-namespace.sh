#!/bin/sh
# Creates TEMPORAL_NAMESPACE unless it exists. The server opens its port some time before it can do so.
set -eu

# What matters is kept in Holdfast's store, so finished workflows need not stay long.
for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 72h || sleep 2
done
echo "Could not create the namespace $TEMPORAL_NAMESPACE at $TEMPORAL_ADDRESS" >&2
exit 1
