#include "user/export/safe_path.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40, DIRECTORY_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };

struct walk {
    uid_t trusted;
    int links;
};

/* NOLINTBEGIN(misc-no-recursion): once for each link, and those are counted */
static int open_from(struct walk *walk, int start, const char *path);

static int open_component(struct walk *walk, int parent, const char *name)
{
    AUTO_CLOSE int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    char target[PATH_MAX] = "";
    struct statfs file_system;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0 || fstatfs(fd, &file_system) != 0)
        return -1;
    if (!S_ISLNK(status.st_mode))
        return take_fd(&fd);

    /* Such as /proc/PID/root, which the kernel makes and whose text leads elsewhere. */
    if (file_system.f_type == PROC_SUPER_MAGIC)
        return openat(parent, name, DIRECTORY_FLAGS);
    if ((status.st_uid != 0 && status.st_uid != walk->trusted) || ++walk->links > MOST_LINKS) {
        errno = ELOOP;
        return -1;
    }
    return readlinkat(fd, "", target, sizeof(target) - 1) < 0 ? -1
                                                              : open_from(walk, parent, target);
}

static int open_from(struct walk *walk, int start, const char *path)
{
    AUTO_FREE char *names = must_strdup(path);
    int directory = openat(start, *path == '/' ? "/" : ".", DIRECTORY_FLAGS);

    for (char *rest = names, *name; directory >= 0 && (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent = directory;

        directory = *name ? open_component(walk, parent, name) : take_fd(&parent);
    }
    return directory;
}
/* NOLINTEND(misc-no-recursion) */

int safe_path_open_directory(const char *path, uid_t trusted)
{
    AUTO_FREE char *inside = must_format("%s/.", path);

    return open_from(&(struct walk){.trusted = trusted}, AT_FDCWD, inside);
}
