/* Reads what a running JVM counts of its own memory, as jstat does. */
#pragma once

#include "bpf/abi/runtime.h"
#include "user/base/jvm_memory.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A dozen system calls. Unknown if the JVM keeps no counters, as with -XX:-UsePerfData. */
struct jvm_memory jvm_memory_read(pid_t thread, const struct hotspot_layout *layout);

/* All but the code cache, from a copy of the counters. It may be damaged. */
struct jvm_memory jvm_memory_of_counters(const uint8_t *bytes, size_t size);
