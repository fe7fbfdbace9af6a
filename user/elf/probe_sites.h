/* Chooses the instructions of a file on which to put probes. All addresses are ELF addresses. */
#pragma once

#include "user/elf/decode.h"
#include "user/elf/eh_frame.h"
#include "user/elf/elf_file.h"
#include "user/elf/relocations.h"

struct code_reader {
    Elf *elf;
    elf_segment_list segments;
    bool has_tables;
    address_range_list functions;
    relocation_list relocations;
};

void code_reader_init(struct code_reader *reader, Elf *elf);
void code_reader_free(struct code_reader *reader);

/* Where to probe the entry of the function at `address`. */
uint64_t probe_sites_entry(const struct code_reader *reader, uint64_t address, uint64_t size,
                           struct probe_needs needs);

/* Whether a probe there makes the kernel single-step. */
bool probe_sites_is_stepped(const struct code_reader *reader, uint64_t address);

struct exit_sites {
    address_list returns;
    address_list jumps_to_new; /* another file's operator new */
    address_list jumps_away;   /* others that can't be followed; some may be no exits */
    bool may_be_incomplete;
};

/*
 * Adds each instruction at which a call to `function` can end, following tail
 * jumps within the file except to `boundaries`.
 */
void probe_sites_exits(struct code_reader *reader, uint64_t function,
                       const address_list *boundaries, struct exit_sites *sites);
void exit_sites_free(struct exit_sites *sites);
