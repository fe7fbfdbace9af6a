/* Reads a method out of a running JVM, where BPF met a page that was not resident. */
#pragma once

#include "user/runtime/code.h"

#include <sys/types.h>

/* Leaves `code` as it is if the method can't be found. */
void hotspot_method_read(pid_t pid, const struct hotspot_layout *layout, uint64_t method,
                         struct managed_code *code);
