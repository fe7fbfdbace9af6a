#include "user/proc/cgroup_members.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A container can nest its own cgroups without end, and each level holds a descriptor. */
enum { DEEPEST_LEVEL = 64 };

static const char *const HIERARCHIES[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/memory",
                                          "/sys/fs/cgroup/unified"};

static int open_if_cgroup(const char *path)
{
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs system;

    if (folder < 0 || fstatfs(folder, &system) != 0 ||
        (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
        return -1;
    return take_fd(&folder);
}

static bool has_file(int cgroup, const char *name)
{
    return faccessat(cgroup, name, F_OK, 0) == 0;
}

/* A container's own root looks like any other cgroup, as it should. */
static bool is_machines_root(int cgroup)
{
    bool is_version_2 = has_file(cgroup, "cgroup.controllers");

    return is_version_2 ? !has_file(cgroup, "cgroup.type") : has_file(cgroup, "release_agent");
}

int cgroup_open(const char *path, struct error *error)
{
    int cgroup = open_if_cgroup(path);

    for (size_t i = 0; cgroup < 0 && i < ARRAY_SIZE(HIERARCHIES); i++) {
        AUTO_FREE char *whole = must_format("%s/%s", HIERARCHIES[i], path);
        cgroup = open_if_cgroup(whole);
    }
    if (cgroup < 0) {
        error_set(error,
                  "%s is not a cgroup; give a folder under /sys/fs/cgroup, or a path from "
                  "/proc/PID/cgroup",
                  path);
        return -1;
    }
    if (!is_machines_root(cgroup))
        return cgroup;
    close(cgroup);
    error_set(error,
              "%s is the root cgroup, which holds the whole machine; give the cgroup of one "
              "container or service",
              path);
    return -1;
}

static size_t list_own_members(int cgroup, pid_list *members)
{
    AUTO_CLOSE int fd = openat(cgroup, "cgroup.procs", O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : must_exist(fdopen(take_fd(&fd), "r"));
    if (!file)
        return 0;

    const pid_t self = getpid();
    size_t hidden = 0;
    for (char line[16]; fgets(line, sizeof(line), file);) {
        pid_t pid = (pid_t)strtol(line, NULL, 10);

        hidden += pid == 0;
        if (pid != 0 && pid != self)
            vec_push(members, pid);
    }
    fclose(file);
    return hidden;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_LEVEL */
static size_t list_tree(int parent, const char *name, unsigned level, pid_list *members)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return 0;

    int cgroup = take_fd(&fd);
    size_t hidden = list_own_members(cgroup, members);
    for (const struct dirent *entry; level < DEEPEST_LEVEL && (entry = readdir(folder));) {
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0)
            hidden += list_tree(cgroup, entry->d_name, level + 1, members);
    }
    closedir(folder);
    return hidden;
}

size_t cgroup_list_members(int cgroup, pid_list *members)
{
    return list_tree(cgroup, ".", 0, members);
}
