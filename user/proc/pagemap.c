#include "user/proc/pagemap.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, PAGES_IN_HUGE_PAGE = 512 };

int pagemap_open(pid_t thread)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/pagemap", thread);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count)
{
    size_t size = count * sizeof(*entries);

    if (pread(pagemap, entries, size, (off_t)(address / PAGE_BYTES * sizeof(*entries))) !=
        (ssize_t)size)
        memset(entries, 0, size);
}

/* Small pages are never laid out so by chance: in order, from an aligned frame on. */
bool pagemap_is_huge(int pagemap, uint64_t address)
{
    const uint64_t huge_bytes = (uint64_t)PAGES_IN_HUGE_PAGE * PAGE_BYTES;
    uint64_t start = address / huge_bytes * huge_bytes;
    uint64_t first;
    uint64_t last;

    pagemap_read(pagemap, start, &first, 1);
    if (!(first & PAGEMAP_PRESENT) || (first & PAGEMAP_FRAME) % PAGES_IN_HUGE_PAGE != 0)
        return false;
    pagemap_read(pagemap, start + huge_bytes - PAGE_BYTES, &last, 1);
    return last & PAGEMAP_PRESENT &&
           (last & PAGEMAP_FRAME) == (first & PAGEMAP_FRAME) + PAGES_IN_HUGE_PAGE - 1;
}
