#!/usr/bin/env bash
# Type-checks everything, tests too, for Windows and macOS, on a Linux machine. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)
toolchain=${KOSUMI_PEERS:-$PWD/.peers}/rust-systems
if [ ! -d "$toolchain" ]; then
    libraries=("${targets[@]/#/rust-std-}")
    micromamba create -qy -p "$toolchain" --override-channels -c conda-forge rust=1.96.0 "${libraries[@]/%/=1.96.0}"
fi

export PATH=$toolchain/bin:$PATH
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
# Nothing is linked, so the build scripts that would compile C for those systems are skipped.
ring=$(cargo pkgid ring)
ring=${ring##*@}
for target in "${targets[@]}"; do
    skipped=()
    for library in "ring_core_${ring//./_}_" zstd mimalloc; do
        skipped+=(--config "target.$target.$library.rustc-link-lib=[]")
    done
    cargo check --locked --all-targets --target-dir target/systems --target "$target" "${skipped[@]}"
done
