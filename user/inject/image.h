/* The gate's ELF file, which memwatch carries. Its addresses are also its file offsets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum gate_symbol {
    GATE_MALLOC,
    GATE_INNER_MALLOC,
    GATE_NEW,
    GATE_CALL,
    GATE_FREE,
    GATE_SAMPLED,
    GATE_RELEASED,
    GATE_SYMBOLS,
};

uint64_t gate_image_address(enum gate_symbol symbol);

/* The start of the file, which takes in its build ID. */
#define GATE_HEADER_BYTES 268
bool gate_image_starts_with(const char *header);

/* Fills an empty file. */
bool gate_image_write(int fd);

/* Whether a mapped file goes by the gate's name, as that of another release does too. */
bool gate_image_is_named(const char *name);

/* Whether the file holds this very gate. */
bool gate_image_is_in(int fd);
