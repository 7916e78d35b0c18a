"""Whatever a user's net takes and gives, as the arrays that the native module takes and gives."""

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._types import Floats

Function: TypeAlias = Callable[[Any, Any], Any]

PORTS = ("policy", "value", "score", "ownership", "lead")
REQUIRED_PORTS = PORTS[:2]
# A value's few logits may add up to 1 by chance, but not for several positions in a row.
POSITIONS_TO_CONVICT = {"policy": 1, "value": 4}
# Probabilities in half precision add up to 1 only so nearly.
SUM_TOLERANCE = 0.01


class PlainNet:
    """A user's function, whose result becomes an array or None for each of the `PORTS`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        # For each port of logits, the positions so far, for as long as all of them look like probabilities.
        self.suspects = dict.fromkeys(POSITIONS_TO_CONVICT, 0)

    def __call__(self, planes: Floats, globals: Floats) -> tuple[Floats | None, ...]:
        torch = sys.modules.get("torch")
        is_module = torch is not None and isinstance(self.function, torch.nn.Module)
        result = _run_module(self.function, planes, globals) if is_module else self.function(planes, globals)
        given = _by_name(result)
        ports = {name: as_floats(given[name]) for name in PORTS if given.get(name) is not None}
        for name in list(self.suspects):
            self._check_logits(name, ports[name])
        return tuple(ports.get(name) for name in PORTS)

    def _check_logits(self, name: str, port: Floats) -> None:
        is_rows = port.ndim == 2 and port.shape[1] > 1
        if not (is_rows and (port >= 0).all() and np.allclose(port.sum(1), 1, atol=SUM_TOLERANCE)):
            del self.suspects[name]
            return
        self.suspects[name] += len(port)
        if self.suspects[name] >= POSITIONS_TO_CONVICT[name]:
            raise ValueError(
                f"the net's output `{name}` holds probabilities, and must hold logits; leave out the softmax"
            )


def as_floats(numbers: Any) -> Floats:
    """A NumPy array of any framework's numbers."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(numbers, torch.Tensor):
        numbers = numbers.detach().float().cpu().numpy()
    return np.asarray(numbers, dtype=np.float32)


def _by_name(result: Any) -> Mapping[str, Any]:
    if isinstance(result, Mapping):
        ports = result
    elif isinstance(result, tuple) and hasattr(result, "_fields"):
        ports = dict(zip(result._fields, result))
    elif isinstance(result, tuple | list) and len(result) <= len(PORTS):
        ports = dict(zip(PORTS, result))
    else:
        raise TypeError(f"a net must return ({', '.join(PORTS)}), the first few of those, or a dict of them")
    for name in REQUIRED_PORTS:
        if ports.get(name) is None:
            raise TypeError(f"the net returned no `{name}`, but only {list(ports)}")
    if unknown := [name for name in ports if name not in PORTS]:
        warnings.warn(f"the net's outputs {unknown} are ignored; Kosumi reads {list(PORTS)}", stacklevel=1)
    return ports


def _run_module(module: Any, planes: Floats, globals: Floats) -> Any:
    """Runs a PyTorch module where its weights are, with no gradients, and out of training mode."""
    torch = sys.modules["torch"]
    weight = next(module.parameters(), torch.empty(0))
    in_training = [layer for layer in module.modules() if layer.training]
    try:
        for layer in in_training:
            layer.training = False
        with torch.no_grad():
            return module(torch.from_numpy(planes).to(weight), torch.from_numpy(globals).to(weight))
    finally:
        for layer in in_training:
            layer.training = True
