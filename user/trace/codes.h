/*
 * Takes in BPF's descriptions of Python and JVM functions, and
 * names frames by them. Thread-safe.
 */
#pragma once

#include "user/base/stack.h"
#include "user/trace/kernel.h"

struct codes;

/* NULL with errno. */
struct codes *codes_create(const struct kernel *kernel);

/* Takes NULL. */
void codes_destroy(struct codes *codes);

/* Names a managed frame as BPF encodes it. Retained; NULL if it was never described. */
struct frame *codes_name_frame(struct codes *codes, uint64_t frame);
