/* Before Python 3.11, code does not know the class that it belongs to. Its source file does. */
#pragma once

#include <sys/types.h>

/*
 * The qualified name of the function or class `name` whose definition, decorators included, starts
 * at `line`. NULL if the text has no such definition there. The caller frees it.
 */
char *python_source_qualify(const char *text, const char *name, int line);

/* The text of a file as process `pid` names it, or NULL. The caller frees it. */
char *python_source_read(pid_t pid, const char *path);
