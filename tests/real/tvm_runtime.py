"""TVM's runtime library, for what its Python package doesn't offer."""

import ctypes
from pathlib import Path

import tvm

RUNTIME = ctypes.CDLL(Path(tvm.__file__).parent / "lib" / "libtvm_runtime.so")
CPU = 1  # DLPack's device type; also a whole DLDevice with id 0
