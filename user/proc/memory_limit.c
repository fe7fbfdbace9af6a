#include "user/proc/memory_limit.h"

#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/proc/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static const char CGROUP_ROOT[] = "/sys/fs/cgroup";

static const struct {
    const char *limit, *usage, *active_cache, *inactive_cache;
} VERSIONS[] = {
    {"memory.max", "memory.current", "\nactive_file ", "\ninactive_file "},
    {"memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_active_file ",
     "\ntotal_inactive_file "},
};

struct memory_limit memory_limit_of_host(void)
{
    struct proc_text info;

    if (!proc_text_read("/proc/meminfo", &info))
        return (struct memory_limit){0};
    int64_t total = 1024 * (int64_t)proc_text_number(&info, "MemTotal:");
    int64_t available = 1024 * (int64_t)proc_text_number(&info, "\nMemAvailable:");
    return (struct memory_limit){LIMIT_HOST, total, total - available, 0};
}

/* A line reads "ID:CONTROLLERS:PATH". Version 2 lists no controllers. */
static char *folder_of_line(char *line, bool *is_version_1)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");

    /* With "..", it lies outside memwatch's cgroup namespace. */
    if (!line || text_starts_with(line, "/.."))
        return NULL;
    *is_version_1 = strstr(controllers, "memory");
    if (!*is_version_1 && controllers[0] != '\0')
        return NULL;
    return must_format("%s%s%s%s", CGROUP_ROOT, *is_version_1 ? "/" : "", controllers, line);
}

char *memory_limit_find_cgroup(pid_t thread)
{
    struct proc_text memberships;
    bool is_version_1 = false;
    char *found = NULL;

    if (!proc_text_read_entry(thread, "cgroup", &memberships))
        return NULL;
    for (char *rest = memberships.text, *line; !is_version_1 && (line = strsep(&rest, "\n"));) {
        char *folder = folder_of_line(line, &is_version_1);

        if (folder) {
            free(found);
            found = folder;
        }
    }
    return found;
}

static bool read_file(const char *folder, const char *name, struct proc_text *text)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);

    return proc_text_read(path, text);
}

/* 0 for "max", and for a missing file. */
static int64_t read_number(const char *folder, const char *name)
{
    struct proc_text number;

    return read_file(folder, name, &number) ? strtoll(number.text, NULL, 10) : 0;
}

static void tighten_by_one(struct memory_limit *limit, const char *folder, size_t version)
{
    /* Version 1 shows "no limit" as a number near this. */
    const int64_t unlimited = INT64_MAX / 2;
    int64_t bytes = read_number(folder, VERSIONS[version].limit);
    struct proc_text stat;

    if (bytes <= 0 || bytes > unlimited || !read_file(folder, "memory.stat", &stat))
        return;
    int64_t cache = (int64_t)(proc_text_number(&stat, VERSIONS[version].active_cache) +
                              proc_text_number(&stat, VERSIONS[version].inactive_cache));
    int64_t used = MAX(read_number(folder, VERSIONS[version].usage) - cache, 0);

    if (limit->kind == LIMIT_UNKNOWN || bytes - used < limit->bytes - limit->used_bytes)
        *limit =
            (struct memory_limit){LIMIT_CGROUP, bytes, used, hash_bytes(folder, strlen(folder))};
}

/* Folders that don't exist are passed over: a container sees its own cgroup at the root. */
void memory_limit_tighten(struct memory_limit *limit, const char *cgroup)
{
    AUTO_FREE char *folder = must_strdup(cgroup);

    for (char *end = folder + strlen(folder); end && end >= folder + strlen(CGROUP_ROOT);
         end = strrchr(folder, '/')) {
        *end = '\0';
        for (size_t version = 0; version < ARRAY_SIZE(VERSIONS); version++)
            tighten_by_one(limit, folder, version);
    }
}
