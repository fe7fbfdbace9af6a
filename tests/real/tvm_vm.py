"""A Relax VM that is fed ever new shapes, so that its pool can never reuse a buffer."""

import ctypes

import numpy
import tvm
from protocol import checkpoint, tell
from tvm import relax, te
from tvm_runtime import CPU, RUNTIME

COLUMNS = 1024
SHAPES = range(100, 300)
KEPT = 5


def build_model():
    builder = relax.BlockBuilder()
    x = relax.Var("x", relax.TensorType([te.var("rows", "int64"), COLUMNS], "float32"))
    with builder.function("main", [x]):
        doubled = builder.emit(relax.op.add(x, x))
        builder.emit_func_output(builder.emit(relax.op.multiply(doubled, x)))
    return tvm.compile(builder.get(), target="llvm")


def used_memory():
    """TVM's own count of what the pool holds: UsedMemory(), which Python has no binding for."""
    pooled, slot = 2, 8
    find = RUNTIME._ZN3tvm7runtime6memory13MemoryManager12GetAllocatorE8DLDeviceNS1_13AllocatorTypeE
    find.restype = ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p))
    allocator = find(ctypes.c_uint64(CPU), pooled)
    return ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_void_p)(allocator[0][slot])(allocator)


def infer(vm, rows):
    result = vm["main"](tvm.runtime.tensor(numpy.full((rows, COLUMNS), 3, "float32")))
    assert result.numpy()[-1, -1] == 18
    return result


def main():
    vm = relax.VirtualMachine(build_model(), tvm.cpu())
    checkpoint("ready")
    for rows in SHAPES[:-KEPT]:
        infer(vm, rows)
    results = [infer(vm, rows) for rows in SHAPES[-KEPT:]]
    tell("in-use", sum(result.numpy().nbytes for result in results))
    tell("held", used_memory())
    checkpoint("served")

    del results, vm  # the VM keeps its last result
    tvm.get_global_func("vm.builtin.memory_manager.clear")()
    tell("held", used_memory())
    checkpoint("done")


main()
