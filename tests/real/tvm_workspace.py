"""Scratch memory from TVM's workspace pool, taken by a compiled kernel and then by its C API."""

import ctypes

import numpy
import tvm
from protocol import checkpoint, tell
from tvm import te
from tvm_runtime import CPU, RUNTIME

LENGTH = 2_000_000


def build_kernel():
    """Its first stage isn't inlined, and is too large for the stack."""
    source = te.placeholder((LENGTH,), "float32")
    scratch = te.compute((LENGTH,), lambda i: source[i] + 1)
    result = te.compute((LENGTH,), lambda i: scratch[i] + scratch[LENGTH - 1 - i])
    return tvm.compile(te.create_prim_func([source, result]), target="llvm").jit()


def take_workspace(size):
    float_code, bits = 2, 32
    RUNTIME.TVMBackendAllocWorkspace.restype = ctypes.c_void_p
    assert RUNTIME.TVMBackendAllocWorkspace(CPU, 0, ctypes.c_uint64(size), float_code, bits)
    return size


def main():
    kernel = build_kernel()
    source, result = (tvm.runtime.tensor(numpy.ones(LENGTH, "float32")) for _ in range(2))
    checkpoint("ready")
    for _ in range(10):
        kernel(source, result)
    assert result.numpy()[0] == 4
    tell("held", 4 * LENGTH)
    checkpoint("computed")

    tell("in-use", take_workspace(4 * LENGTH) + take_workspace(3_000_000))
    checkpoint("done")


main()
