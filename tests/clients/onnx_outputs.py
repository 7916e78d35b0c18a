"""Prints what ONNX Runtime makes of a file of features, as JSON from White's side."""

import json
import sys

import numpy as np
import onnxruntime


def softmax(logits):
    shares = np.exp(logits - logits.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


inputs = np.load(sys.argv[2])
assert inputs["format_version"] == 1 and inputs["move"][-1] == -1
names = ["policy", "value", "lead", "ownership"]
session = onnxruntime.InferenceSession(sys.argv[1])
policy, value, lead, ownership = session.run(names, {key: inputs[key] for key in ["planes", "globals"]})
value, sign = softmax(value), inputs["to_move"][:, None]
outputs = {
    "policy": softmax(np.where(inputs["legal"], policy, -np.inf)),
    "whiteWin": np.where(sign > 0, value[:, :1], value[:, 1:2]),
    "whiteLead": sign * lead * (1 - value[:, 2:]),
    "whiteOwnership": sign * ownership,
}
print(json.dumps({name: array.tolist() for name, array in outputs.items()}))
