#include "user/catalog/pools.h"

#include "user/catalog/row_macros.h"

#define TVM_POOLED_CLASS "N3tvm7runtime6memory15PooledAllocatorE"
#define ARENA_CLASS "N11onnxruntime8BFCArenaE"
#define STREAM_ARENA_CLASS "N11onnxruntime19StreamAwareBFCArenaE"

/* clang-format off */
#define CALL(name, what, ...) {.symbol = (name), .role = ROLE_POOL_##what, .fields = {__VA_ARGS__}}
#define VIRTUAL(class, number, name, what, ...) \
    {.symbol = (name), .role = ROLE_POOL_##what, .fields = {__VA_ARGS__}, .class_name = (class), .slot = (number)}

/* TVM's Buffer and MXNet's Storage::Handle begin alike. */
#define BUFFER_AT(pointer) ADDRESS WORD_AT(pointer, 0), SIZE WORD_AT(pointer, 8), DEVICE WORD_AT(pointer, 16)

/* Alloc took no device before 0.16, and the namespace was `vm` before 0.14. The result is the same. */
static const struct call_row TVM_POOLED[] = {
    VIRTUAL(TVM_POOLED_CLASS, 2, "_ZN3tvm7runtime6memory15PooledAllocator5AllocE8DLDevicemm10DLDataType", ALLOCATE, BUFFER_AT(SOURCE_RESULT)),
    VIRTUAL(TVM_POOLED_CLASS, 6, "_ZN3tvm7runtime6memory15PooledAllocator4FreeERKNS1_6BufferE",           FREE,     BUFFER_AT(2)),
    CALL("_ZN3tvm7runtime6memory15PooledAllocator5AllocEmm10DLDataType",                ALLOCATE, BUFFER_AT(SOURCE_RESULT)),
    CALL("_ZN3tvm7runtime2vm15PooledAllocator5AllocEmm10DLDataType",                    ALLOCATE, BUFFER_AT(SOURCE_RESULT)),
    CALL("_ZN3tvm7runtime2vm15PooledAllocator4FreeERKNS1_6BufferE",                     FREE,     BUFFER_AT(2)),
    {0},
};

static const struct call_row TVM_WORKSPACE[] = {
    CALL("_ZN3tvm7runtime13WorkspacePool14AllocWorkspaceE8DLDevicem", ALLOCATE, ADDRESS RESULT, DEVICE ARG(2), SIZE ARG(3)),
    CALL("_ZN3tvm7runtime13WorkspacePool13FreeWorkspaceE8DLDevicePv", FREE,     ADDRESS ARG(3)),
    {0},
};

/* The allocator's own methods are not exported, but it calls these whether or not a profiler runs. */
static const struct call_row TORCH_CUDA[] = {
    CALL("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE", REPORT,  ADDRESS ARG(1), SIZE ARG(2), DEVICE ARG(5),
         [FIELD_TOTAL_IN_USE] = ARG(3), [FIELD_TOTAL_HELD] = ARG(4)),
    CALL("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE",   FAILURE, SIZE ARG(1), DEVICE ARG(4)),
    {0},
};

static const struct call_row TORCH_CPU[] = {
    CALL("_ZN3c109alloc_cpuEm", ALLOCATE, ADDRESS RESULT, SIZE ARG(1)),
    CALL("_ZN3c108free_cpuEPv", FREE,     ADDRESS ARG(1)),
    {0},
};

#define HANDLE_BY_VALUE ADDRESS ARG(FIRST_ON_STACK), SIZE ARG(FIRST_ON_STACK + 1), DEVICE ARG(FIRST_ON_STACK + 2)

static const struct call_row MXNET_STORAGE[] = {
    CALL("_ZN5mxnet11StorageImpl5AllocEPNS_7Storage6HandleE",       ALLOCATE, BUFFER_AT(2)),
    CALL("_ZN5mxnet11StorageImpl4FreeENS_7Storage6HandleE",         FREE,     HANDLE_BY_VALUE),
    CALL("_ZN5mxnet11StorageImpl10DirectFreeENS_7Storage6HandleE",  FREE,     HANDLE_BY_VALUE),
    {0},
};

static const struct call_row ONNXRUNTIME_ARENA[] = {
    VIRTUAL(ARENA_CLASS, 2, "_ZN11onnxruntime8BFCArena5AllocEm",   ALLOCATE, ADDRESS RESULT, SIZE ARG(2)),
    VIRTUAL(ARENA_CLASS, 5, "_ZN11onnxruntime8BFCArena4FreeEPv",   FREE,     ADDRESS ARG(2)),
    VIRTUAL(ARENA_CLASS, 6, "_ZN11onnxruntime8BFCArena7ReserveEm", ALLOCATE, ADDRESS RESULT, SIZE ARG(2)),
    VIRTUAL(STREAM_ARENA_CLASS, 4, "_ZN11onnxruntime19StreamAwareBFCArena13AllocOnStreamEmPNS_6StreamE",
            ALLOCATE, ADDRESS RESULT, SIZE ARG(2)),
    {0},
};
/* clang-format on */

const struct pool POOLS[] = {
    {
        .name = "tvm.pooled",
        .device_format = DEVICE_FORMAT_DLPACK,
        .calls = TVM_POOLED,
        .vtable = {13, "N3tvm7runtime6memory9AllocatorE", 1 << 2 | 1 << 6 | 1 << 8},
        .fingerprints = {TVM_POOLED_CLASS, "N3tvm7runtime2vm15PooledAllocatorE"},
    },
    {
        .name = "tvm.workspace",
        .device_format = DEVICE_FORMAT_DLPACK,
        .calls = TVM_WORKSPACE,
        .fingerprints = {"N3tvm7runtime12CPUDeviceAPIE"},
    },
    {
        .name = "torch.cuda",
        .device_format = DEVICE_FORMAT_C10,
        .calls = TORCH_CUDA,
        .fingerprints = {"N3c1019DefaultCPUAllocatorE"},
    },
    {
        .name = "torch.cpu",
        .device_format = DEVICE_FORMAT_ALWAYS_HOST,
        .caching = CACHES_NOTHING,
        .calls = TORCH_CPU,
        .fingerprints = {"N3c1019DefaultCPUAllocatorE"},
    },
    {
        .name = "mxnet.storage",
        .device_format = DEVICE_FORMAT_DLPACK,
        .caching = CACHES_ON_GPU,
        .calls = MXNET_STORAGE,
        .fingerprints = {"N5mxnet11StorageImplE"},
    },
    {
        .name = "onnxruntime.arena",
        .is_arena = true,
        .calls = ONNXRUNTIME_ARENA,
        .vtable = {0, "N11onnxruntime10IAllocatorE", 1 << 2 | 1 << 5},
        .fingerprints = {ARENA_CLASS},
    },
    {0},
};
