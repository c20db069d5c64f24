#!/usr/bin/env bash
# usage: run-installed.sh PREFIX PROGRAM HIDDEN...
# Post-processes and runs PROGRAM with the tree at PREFIX, in an empty environment. The HIDDEN folders are covered
# where the system allows a private mount namespace; in any case, no library may have been sought in them.
set -euo pipefail
prefix=$1 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$2" "$work/app"
shift 2
cd "$work"

cat >job <<'END'
set -e
prefix=$1
shift
for folder; do mount -t tmpfs none "$folder" 2>/dev/null || true; done
export PATH="$prefix/bin" LD_DEBUG=libs LD_DEBUG_OUTPUT=loader XDG_CACHE_HOME="$PWD/cache" PTX2GCN_DEVICE=sim:gfx942
ptx2gcn --arch=gfx942,gfx1100 app -o app.amd
ptx2gcn-run ./app.amd
ptx2gcn-info app.amd
END
if unshare --map-root-user --mount true 2>/dev/null; then
    unshare --map-root-user --mount env -i /bin/sh job "$prefix" "$@"
else
    env -i /bin/sh job "$prefix"
fi
for folder; do
    if grep -hF "$folder/" loader.*; then
        exit 1
    fi
done
