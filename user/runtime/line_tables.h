/* Decodes the tables that lead from a position in bytecode to a line. They may be damaged. */
#pragma once

#include "bpf/abi/runtime.h"

#include <stddef.h>
#include <stdint.h>

struct line_table {
    enum code_format format;
    int first_line;
    const uint8_t *bytes;
    size_t size;
};

/* 0 if the position has no line. */
int line_table_find(const struct line_table *table, uint32_t position);
