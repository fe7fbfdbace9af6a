/* Opens a directory for root to write in, without following links that a stranger planted. */
#pragma once

#include <sys/types.h>

/*
 * Returns an O_PATH descriptor, or -1 with errno set. Only links that belong to root or to
 * `trusted` are followed; any other gives ELOOP.
 */
int safe_path_open_directory(const char *path, uid_t trusted);
