/* Chooses the instructions of a file on which to put probes. All addresses are ELF addresses. */
#pragma once

#include "user/elf/decode.h"
#include "user/elf/eh_frame.h"
#include "user/elf/elf_file.h"

struct code_reader {
    Elf *elf;
    elf_segment_list segments;
    address_range_list functions;
};

void code_reader_init(struct code_reader *reader, Elf *elf);
void code_reader_free(struct code_reader *reader);

/* Where to probe the entry of the function at `address`. */
uint64_t probe_sites_entry(const struct code_reader *reader, uint64_t address, uint64_t size,
                           struct probe_needs needs);

/*
 * Adds each return instruction that a call to `function` can end at, following
 * tail jumps within the file except to `boundaries`. False if some may be missing.
 */
bool probe_sites_returns(const struct code_reader *reader, uint64_t function,
                         const address_list *boundaries, address_list *returns);

bool address_list_contains(const address_list *list, uint64_t address);
