# shellcheck shell=bash
# Starts a test in the empty folder $1, with a runtime that has no compiler to fall back on.
rm -rf "$1" && mkdir -p "$1/runtime/bin" "$1/runtime/lib" && cd "$1" || exit
cp "$PTX2GCN_BUILD/bin/ptx2gcn-run" runtime/bin
cp -a "$PTX2GCN_BUILD/lib/ptx2gcn" runtime/lib
launcher=$PWD/runtime/bin/ptx2gcn-run

run() {
    PATH=/nonexistent "$launcher" "$@"
}

works() {
    run "$@" | grep -x 'sum 1984'
}
