#include "user/proc/host.h"

#include "user/base/alloc.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel fixes this inode number. */
static const ino_t INITIAL_USER_NAMESPACE = 0xeffffffd;

struct host_line host_read_line(const char *path)
{
    struct host_line line = {""};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0 && read(fd, line.text, sizeof(line.text) - 1) > 0)
        line.text[strcspn(line.text, "\n")] = '\0';
    return line;
}

struct host_line host_kernel_release(void)
{
    return host_read_line("/proc/sys/kernel/osrelease");
}

bool release_is_at_least(const char *release, unsigned major, unsigned minor, unsigned patch)
{
    const unsigned wanted[] = {major, minor, patch};
    char *cursor = (char *)release;

    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        unsigned long part = 0;

        if (i == 0 || *cursor == '.')
            part = strtoul(cursor + (i > 0), &cursor, 10);
        if (part != wanted[i])
            return part > wanted[i];
    }
    return true;
}

bool host_has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &header, held);
    return held[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool host_is_initial_user_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/user", &status) != 0 || status.st_ino == INITIAL_USER_NAMESPACE;
}
