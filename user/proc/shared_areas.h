/* A process's shared mappings, found without having the kernel print all the others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* `path` starts as in /proc/PID/maps, and may be empty. */
typedef void shared_area_visitor(uint64_t start, uint64_t end, const char *path, void *context);

/* An area may be visited twice. False if the process is gone. */
bool shared_areas_visit(pid_t thread, shared_area_visitor *visit, void *context);
