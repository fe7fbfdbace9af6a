/*
 * Names the code addresses of one ELF file. Reads nothing until it
 * is first asked. One thread only.
 */
#pragma once

#include "user/base/stack.h"
#include "user/symbolize/debug_files.h"

struct native_symbolizer;

/* `module` and the descriptors must outlive it. */
struct native_symbolizer *native_symbolizer_create(const char *module, int fd,
                                                   struct debug_files debug);

/* Takes NULL. */
void native_symbolizer_destroy(struct native_symbolizer *symbolizer);

/* Appends one frame, or several where calls were inlined. They remain the symbolizer's. */
void native_symbolizer_name(struct native_symbolizer *symbolizer, uint64_t address,
                            frame_list *frames);

/* Frees the file's debug information if no new address has needed it lately. Names stay valid. */
void native_symbolizer_rest(struct native_symbolizer *symbolizer, double now);
