#!/bin/bash
# check.sh SOURCE PROGRAM COMPILER...
# Builds a program, and checks that it prints on the simulator what is in the .out file beside its source.
# That file holds results from an NVIDIA GPU. $FLAGS go to ptx2gcn.
set -euo pipefail
source=$1 program=$2
shift 2
archs=gfx1100,gfx942${PTX2GCN_TEST_THOROUGH:+,gfx906,gfx90a,gfx1030,gfx1201}
read -ra flags <<< "${FLAGS:-}"
"$@" "$source" -o "$program"
ptx2gcn --arch="$archs" "${flags[@]}" "$program" -o "$program"
for arch in ${archs//,/ }; do
    PTX2GCN_DEVICE=sim:$arch ptx2gcn-run "$program" 2>&1 | diff -u "${source%.*}.out" -
done
