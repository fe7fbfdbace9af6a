/* Finds the registry's CUDA and pool functions in a file. */
#pragma once

#include "user/catalog/registry.h"

#include <gelf.h>

struct matched_call {
    uint64_t address;
    uint64_t size;   /* 0 if it was found without a symbol */
    uint32_t number; /* in the registry */
};

struct call_match {
    VEC(struct matched_call) calls;   /* one for each address */
    VEC(const char *) unhooked_pools; /* that the file holds, but that can't be probed there */
};

/* `debug` is the separate debug file, or NULL. A pool is matched whole or not at all. */
void call_match_find(struct call_match *match, const struct registry *registry, Elf *elf,
                     Elf *debug);
void call_match_free(struct call_match *match);

/*
 * The last identifier of a C++ name as a person writes it, which its
 * mangled form contains too. The caller frees it.
 */
char *call_match_last_word(const char *name);
