/* A target's memory for the steps that compile as host code: one array, with nothing around it. */
#pragma once

#include "tests/unit/unit.h"

#include "bpf/managed_walk.h"

#include <string.h>

enum { BASE = 0x10000, MEMORY_SIZE = 0x10000 };

static uint8_t memory[MEMORY_SIZE];

static bool read_target(__u64 address, void *bytes, __u32 size)
{
    if (address < BASE || address - BASE > sizeof(memory) - size)
        return false;
    memcpy(bytes, &memory[address - BASE], size);
    return true;
}

static inline void put_bytes(__u64 address, const void *bytes, size_t size)
{
    memcpy(&memory[address - BASE], bytes, size);
}

#define put(address, type, value) put_bytes(address, &(type){value}, sizeof(type))
#define put_word(address, value) put(address, __u64, value)

static inline void assert_span(const struct code_span *span, const char *text)
{
    assert_int_equal(span->size, strlen(text));
    assert_memory_equal(&memory[span->address - BASE], text, span->size);
}
