"""Whatever a user's net takes and gives, as the arrays that the native module takes and gives."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._types import Floats

Function: TypeAlias = Callable[[Any, Any], Any]

PORTS = ("policy", "value", "score", "ownership", "lead")
REQUIRED_PORTS = PORTS[:2]


def with_plain_ports(function: Function) -> Callable[[Floats, Floats], tuple[Floats | None, ...]]:
    """The same function, whose result has an array or None for each of the `PORTS`."""
    torch = sys.modules.get("torch")
    is_module = torch is not None and isinstance(function, torch.nn.Module)

    def call(planes: Floats, globals: Floats) -> tuple[Floats | None, ...]:
        result = _run_module(function, planes, globals) if is_module else function(planes, globals)
        ports = _by_name(result)
        return tuple(None if ports.get(name) is None else as_floats(ports[name]) for name in PORTS)

    return call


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
