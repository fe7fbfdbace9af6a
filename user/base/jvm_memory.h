/* What a JVM says of the memory that it manages itself. None of it comes from malloc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct jvm_memory {
    bool known; /* false for any other process, and for a JVM whose figures can't be read */
    uint64_t heap_used_bytes;      /* garbage included */
    uint64_t heap_committed_bytes; /* the most of the Java heap that can be resident */
    uint64_t code_cache_bytes;     /* committed */
    uint64_t metaspace_bytes;      /* committed; as of the last collection */
    uint64_t collections;          /* since it started, of all kinds */
};
