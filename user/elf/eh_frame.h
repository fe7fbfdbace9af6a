/* The functions that .eh_frame describes. It is there even in stripped files. */
#pragma once

#include "user/base/error.h"
#include "user/base/vec.h"
#include "user/elf/byte_cursor.h"

#include <gelf.h>
#include <stdint.h>

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VEC(struct address_range) address_range_list;

/* What many functions share: a CIE. */
struct frame_preamble {
    uint64_t code_factor;
    uint64_t data_factor; /* in two's complement */
    struct byte_cursor instructions;
    uint8_t address_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
};

struct described_function {
    struct address_range range;
    struct byte_cursor instructions;
    size_t preamble; /* an index */
};

/* The instructions are valid while the file is open. */
struct eh_frame {
    VEC(struct described_function) functions; /* sorted by start */
    VEC(struct frame_preamble) preambles;
};

/* No .eh_frame gives no functions; a damaged one gives false, and those before the damage. */
bool eh_frame_read(Elf *elf, struct eh_frame *frames, struct error *error);
void eh_frame_free(struct eh_frame *frames);

/* The same, for only their extents. */
bool eh_frame_functions(Elf *elf, address_range_list *functions, struct error *error);

/* The range that holds `address`, or NULL. */
const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address);
