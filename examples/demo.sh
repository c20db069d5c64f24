#!/usr/bin/env bash
# Builds and runs the examples in the given folder. `./dev demo` calls this with ptx2gcn and the toolchain on PATH.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
cuda=$(llvm-config --prefix)/targets/x86_64-linux
libraries=$(dirname "$(type -P ptx2gcn)")/../lib/ptx2gcn
targets=gfx906,gfx90a,gfx942,gfx1030,gfx1100,gfx1201

show() {
    echo "\$ $*"
    "$@"
}

mkdir -p "$1"
cd "$1"
cp "$examples"/kernels/*.cu "$examples/app.cu" .
if [ -z "${PTX2GCN_DEVICE-}" ] && [ ! -e /dev/kfd ]; then
    export PTX2GCN_DEVICE=sim:gfx1100
    echo "No AMD GPU here, so the simulator runs the machine code (PTX2GCN_DEVICE=$PTX2GCN_DEVICE)."
fi

printf '\n1. Three kernels: to PTX with clang, to one fat binary, and through the driver API\n\n'
kernels=(matmul bitonic_sort vector_chain)
clang++ -xcuda --cuda-path="$cuda" -I"$examples/../cmake/clang-cuda" -Wno-unknown-cuda-version \
    --cuda-gpu-arch=sm_80 --cuda-device-only -O2 -S "${kernels[@]/%/.cu}"
for kernel in "${kernels[@]}"; do
    mv "$kernel"-cuda-*.s "$kernel.ptx"
done
clang -O2 -isystem "$cuda/include" "$examples/run_kernels.c" -o run_kernels \
    "$libraries/libcuda.so.1" -Xlinker -rpath -Xlinker "$libraries" -lm
show ptx2gcn --arch=$targets "${kernels[@]/%/.ptx}" -o kernels.hipfb
show ./run_kernels kernels.hipfb

printf '\n2. An unmodified CUDA program: the post-step\n\n'
show nvcc -cudart shared app.cu -o app
show ptx2gcn --arch=$targets app -o app.amd
show ptx2gcn-run ./app.amd
