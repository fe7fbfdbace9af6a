/* What this machine and memwatch's own process say of themselves. */
#pragma once

#include <stdbool.h>

/* The first line of a small file, such as those of /proc/sys; "" if it can't be read. */
struct host_line {
    char text[128];
};

struct host_line host_read_line(const char *path);

/* As `uname -r` shows it, but whatever the process's personality. */
struct host_line host_kernel_release(void);

/* Whether a release such as "6.1.0-9-amd64" is that version or a later one. */
bool release_is_at_least(const char *release, unsigned major, unsigned minor, unsigned patch);

bool host_has_capability(int capability);

/* Outside it, capabilities count for nothing with BPF. */
bool host_is_initial_user_namespace(void);
