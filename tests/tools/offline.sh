#!/bin/sh
# Runs a command where only loopback exists, so that no outside tool can reach a real cloud.
for unshare in "unshare --net" "unshare --net --map-root-user"; do
  if $unshare ip link set lo up 2>/dev/null; then
    exec $unshare sh -c 'ip link set lo up && exec "$@"' sh "$@"
  fi
done
echo "No network namespace can be made here. Only their settings keep the tools on loopback." >&2
exec "$@"
