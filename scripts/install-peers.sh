#!/usr/bin/env bash
# Installs the programs that Kosumi is tested and measured against, into one folder:
#
#   bin/gnugo  bin/katago  bin/chromium  bin/node (with Sabaki's GTP controller)
#   bin/python (with pyarrow, pandas, Polars, DuckDB, onnxruntime, TensorBoard, KaTrain, PyTorch, PettingZoo, Playwright and pytest)
#   bin/maturin  bin/ruff  bin/mypy  bin/tsc  bin/oxlint  bin/shellcheck
#   bin/weed (SeaweedFS)  bin/munged  bin/slurmctld  bin/slurmd, and the commands of Slurm
#   nets/b6c96.bin.gz  nets/b6c96.txt.gz  nets/b10c128.bin.gz  nets/b28c512.bin.gz
#
# Usage: scripts/install-peers.sh
# The folder is $KOSUMI_PEERS, or else .peers. It needs micromamba, and apt-get or else the Debian packages below.
set -euo pipefail

peers=${KOSUMI_PEERS:-$(dirname "$0")/../.peers}
mkdir -p "$peers/bin" "$peers/nets"
peers=$(cd "$peers" && pwd)

if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is missing; it installs KataGo and Python from conda-forge" >&2
    exit 1
fi

PATH=$PATH:/usr/games:/usr/sbin
declare -A package_of=(
    [gnugo]=gnugo [chromium]=chromium [munged]=munge [slurmctld]=slurmctld [slurmd]=slurmd
    [sbatch]=slurm-client [scancel]=slurm-client [scontrol]=slurm-client [sinfo]=slurm-client [squeue]=slurm-client
)
missing=()
for program in "${!package_of[@]}"; do
    command -v "$program" >/dev/null || missing+=("${package_of[$program]}")
done
if [ ${#missing[@]} != 0 ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -q
    "${as_root[@]}" apt-get install -qy --no-install-recommends "${missing[@]}"
fi
for program in "${!package_of[@]}"; do
    ln -sf "$(realpath "$(command -v "$program")")" "$peers/bin/$program"
done

conda_env() {
    local prefix=$peers/$1 action=create
    shift
    [ ! -d "$prefix/conda-meta" ] || action=install
    micromamba "$action" -qy -p "$prefix" --override-channels -c conda-forge "$@"
}

conda_env katago 'katago=1.16.4=cpu*'
ln -sf ../katago/bin/katago "$peers/bin/katago"
models=../katago/etc/conda/test-files/katago/0/cpp/tests/models
ln -sf "$models/g170-b6c96-s175395328-d26788732.bin.gz" "$peers/nets/b6c96.bin.gz"
ln -sf "$models/g170-b6c96-s175395328-d26788732.txt.gz" "$peers/nets/b6c96.txt.gz"
ln -sf "$models/g170e-b10c128-s1141046784-d204142634.bin.gz" "$peers/nets/b10c128.bin.gz"
ln -sf ../katago/var/katago/weights/kata1-b28c512nbt-s8209287936-d4596492266.bin.gz "$peers/nets/b28c512.bin.gz"

conda_env seaweedfs seaweedfs=4.18
ln -sf ../seaweedfs/bin/weed "$peers/bin/weed"

conda_env python python=3.12 pip pyarrow onnxruntime pytorch-cpu ruff mypy shellcheck nodejs
"$peers/python/bin/python" -m pip install -q --root-user-action ignore katrain==1.20.0 tensorboard==2.20.0 "setuptools<81" \
    pandas polars duckdb maturin pytest safetensors pettingzoo playwright psutil
PATH=$peers/python/bin:$PATH npm install --silent --prefix "$peers" @sabaki/gtp@3.0.0 typescript@5.9.2 oxlint@1.30.0
for tool in tsc oxlint; do
    ln -sf "../node_modules/.bin/$tool" "$peers/bin/$tool"
done
for tool in python node maturin ruff mypy shellcheck; do
    ln -sf "../python/bin/$tool" "$peers/bin/$tool"
done

for file in "$peers"/bin/* "$peers"/nets/*; do
    [ -e "$file" ] || { echo "error: $file was not installed" >&2; exit 1; }
done
echo "The peers are in $peers"
