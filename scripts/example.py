#!/usr/bin/env python3
"""Reads a run's rows, runs its net on them in ONNX Runtime, and says how well the two agree.

kosumi export runs/001 --out net.onnx
python scripts/example.py runs/001 net.onnx
"""

import sys

import numpy as np
import onnxruntime
import pyarrow.parquet


def main(run: str, net: str) -> None:
    table = pyarrow.parquet.read_table(f"{run}/rows")
    width, height = table["width"][-1].as_py(), table["height"][-1].as_py()
    latest = table.slice(max(0, table.num_rows - 1000)).to_pylist()
    rows = [row for row in latest if (row["width"], row["height"]) == (width, height)]

    # Each point's 22 planes are the bits of one number.
    bits = np.array([row["planes"] for row in rows]).reshape(-1, 1, height, width)
    planes = (bits >> np.arange(22).reshape(1, 22, 1, 1) & 1).astype(np.float32)
    others = np.array([row["globals"] for row in rows], dtype=np.float32)

    session = onnxruntime.InferenceSession(net)
    (logits,) = session.run(["policy"], {"planes": planes, "globals": others})
    searched = np.array([row["policy"] for row in rows])
    # The net is never taught about illegal moves, to which the search gives nothing.
    agreement = np.mean(np.where(searched > 0, logits, -np.inf).argmax(1) == searched.argmax(1))
    print(f"{table.num_rows} rows. In the last {len(rows)}, the net's first choice is the search's in {agreement:.0%}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
