#!/usr/bin/env bash
# The learning loop, rebuilt from its stages: scripts/loop.sh FOLDER ROUNDS [SIZE] [ROWS]
set -euo pipefail
folder=$1 rounds=$2 size=${3:-9} rows=${4:-20000}
kosumi=${KOSUMI:-kosumi}
best=$folder/best.safetensors

mkdir "$folder" # It must be new, or its best net would be lost.
"$kosumi" export random:4x32+mish --out "$best"
newest=$best
for round in $(seq "$rounds"); do
  "$kosumi" selfplay --model "$best" --size "$size" --rows "$rows" --out "$folder/games-$round" \
    --set selfplay.search.value_scale=2.5
  # The window is the last three rounds.
  window=()
  for kept in $(seq $((round > 3 ? round - 2 : 1)) "$round"); do window+=("$folder/games-$kept"); done
  "$kosumi" train "${window[@]}" --from "$newest" --rows "$rows" --out "$folder/nets" \
    --set train.rate=0.003 --set train.warmup_steps=20
  newest=$folder/nets
  status=0
  "$kosumi" eval "$newest" "$best" --size "$size" --gate || status=$?
  # 3 means that the net failed the gate, and anything else but 0 that the match did.
  if ((status == 0)); then "$kosumi" export "$newest" --out "$best"; elif ((status != 3)); then exit "$status"; fi
done
