#!/usr/bin/env bash
# Lints and tests the wgpu feature. It needs a Vulkan driver; Debian's mesa-vulkan-drivers runs on the CPU.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo test --locked --profile quick --features wgpu --test gpu -- --include-ignored
cargo clippy --locked --profile quick --features wgpu -p kosumi -p kosumi-trainer --tests -- -D warnings
