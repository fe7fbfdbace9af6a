/* Finds the separate debug information of a stripped file. */
#pragma once

#include <gelf.h>

/* Descriptors, or -1. They stay open so that names can be had after the process is gone. */
struct debug_files {
    int separate;
    int shared; /* what `dwz` moved out of the file with the DWARF */
};

/*
 * Looks by build ID and by .gnu_debuglink under `root`, the target's root
 * directory, in which the file lies at `path`; and by build ID alone on the
 * host. A file is taken only if its build ID or checksum matches.
 */
struct debug_files debug_files_find(Elf *elf, int root, const char *path);
void debug_files_close(struct debug_files *files);
