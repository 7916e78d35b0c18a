#!/usr/bin/env bash
# Runs the kernels' tests for 64-bit Arm, NEON included, under emulation on an x86-64 Linux machine.
# It needs micromamba, and Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
toolchain=${KOSUMI_PEERS:-$PWD/.peers}/rust-arm
if [ ! -d "$toolchain" ]; then
    micromamba create -qy -p "$toolchain" --override-channels -c conda-forge rust=1.94 "rust-std-$target=1.94"
fi

export PATH=$toolchain/bin:$PATH
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
cargo test --locked --ignore-rust-version --target-dir target/arm --target "$target" -p kosumi-kernels --tests
