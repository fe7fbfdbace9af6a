/*
 * Opens a target's ELF files. They are read, never mapped: a mapped file that
 * its owner truncates would kill memwatch. A handle belongs to one thread.
 */
#pragma once

#include "user/base/error.h"
#include "user/base/vec.h"

#include <gelf.h>
#include <stdint.h>

#define AUTO_ELF CLEANUP(elf_end_pointee)

struct build_id {
    uint8_t length; /* 0 if the file has none */
    uint8_t bytes[39];
};

struct elf_segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t file_size;
};

typedef VEC(struct elf_segment) elf_segment_list;

/* Whether the file even claims to be ELF. Programs map other files as code, too. */
bool elf_file_has_magic(int fd);

/* Whether it claims to be ELF for 32 bits or for another processor. */
bool elf_file_is_foreign(int fd);

/*
 * NULL, with the cause, unless it is a sound ELF file for this
 * architecture. `fd` stays the caller's.
 */
Elf *elf_file_open(int fd, struct error *error);
void elf_end_pointee(Elf **elf);

struct build_id elf_file_build_id(Elf *elf);

/* NULL if there is no such section, or it has no contents in this file. */
Elf_Scn *elf_file_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The bytes that the file holds for an ELF address, valid while it is open; or NULL. */
const void *elf_file_bytes_at(Elf *elf, uint64_t address, uint64_t size);

/* Appends the executable segments. */
void elf_file_code_segments(Elf *elf, elf_segment_list *segments);

/* The file offset of `size` bytes of code at `address`; false unless one segment holds them all. */
bool elf_segments_locate(const elf_segment_list *segments, uint64_t address, uint64_t size,
                         uint64_t *file_offset);

/*
 * The ELF address at which a mapping from `file_offset` starts;
 * false if it maps no code segment.
 */
bool elf_segments_address(const elf_segment_list *segments, uint64_t file_offset, uint64_t size,
                          uint64_t *address);

/*
 * The address of the first such bytes among the constants, from `from` on;
 * or 0. Very large files are not searched.
 */
uint64_t elf_file_find_constant(Elf *elf, const void *bytes, size_t size, uint64_t from);
