#!/usr/bin/env bash
# Builds the Python package's wheel, installs it into a fresh environment outside the checkout, and tests it there.
#
# Usage: scripts/test-python.sh [PYTEST ARGUMENTS]
# It needs the peers of scripts/install-peers.sh, whose libraries that environment sees.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export KOSUMI_PEERS=${KOSUMI_PEERS:-$root/.peers}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$KOSUMI_PEERS/bin/python" -m venv --system-site-packages "$scratch/environment"
python=$scratch/environment/bin/python
# This profile shares what `cargo test` has built.
(cd "$root" && "$KOSUMI_PEERS/bin/maturin" build --quiet --profile dev --out "$scratch")
"$python" -m pip install --quiet --no-index --no-deps "$scratch"/kosumi-*.whl

cd "$scratch"
"$python" -m mypy.stubtest kosumi._native --mypy-config-file "$root/pyproject.toml"
"$python" -m pytest -p no:cacheprovider "$root/python/tests" "$@"
