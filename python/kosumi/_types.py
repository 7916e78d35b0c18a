"""Names for the types that several modules share."""

import os
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
StrPath: TypeAlias = str | os.PathLike[str]
Size: TypeAlias = int | tuple[int, int] | str
Color: TypeAlias = Literal["black", "white"]
