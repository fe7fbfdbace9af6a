/* What a file has to say as an interpreter or a JVM, and what a process's files add up to. */
#pragma once

#include "user/base/blind_spot.h"
#include "user/runtime/runtime_symbols.h"

#include <sys/types.h>

struct runtime_file {
    struct runtime_symbols symbols;
    struct python_layout python; /* with ELF addresses; zeroed unless it is a known Python */
    char *problem;               /* what kind of Python it is, if an unknown one; or NULL */
};

void runtime_file_read(struct runtime_file *file, Elf *elf);
void runtime_file_free(struct runtime_file *file);

/* A zeroed one is empty. It borrows what it is given. */
struct runtime_search {
    struct loaded_runtime {
        const struct runtime_file *file;
        const char *name;
        uint64_t bias;
    } python, jvm;
    bool jvm_has_started;
};

/* Takes note of a file that is loaded `bias` bytes from its ELF addresses. */
void runtime_search_add(struct runtime_search *search, const struct runtime_file *file,
                        const char *name, uint64_t bias);

/* False if the process has no runtime that can be read. Adds a problem for each that can't. */
bool runtime_search_finish(const struct runtime_search *search, pid_t thread,
                           struct runtime_layout *layout, blind_spot_list *problems);
