#include "user/proc/text.h"

#include "user/base/alloc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool proc_text_read(const char *path, struct proc_text *entry)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, entry->text, sizeof(entry->text) - 1);

    if (length <= 0)
        return false;
    entry->length = (size_t)length;
    entry->text[length] = '\0';
    return true;
}

bool proc_text_read_entry(pid_t thread, const char *name, struct proc_text *entry)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", thread, name);
    return proc_text_read(path, entry);
}

uint64_t proc_text_number(const struct proc_text *entry, const char *label)
{
    const char *found = strstr(entry->text, label);

    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

FILE *proc_open_entry(pid_t thread, const char *name)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", thread, name);
    return fopen(path, "re");
}
