#include "user/proc/memory.h"

#include <sys/uio.h>

size_t memory_read_some(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size};
    struct iovec there = {(void *)address, size};
    ssize_t count = process_vm_readv(thread, &here, 1, &there, 1, 0);

    return count > 0 ? (size_t)count : 0;
}

bool memory_read(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    return memory_read_some(thread, address, bytes, size) == size;
}

uint64_t memory_read_word(pid_t thread, uint64_t address)
{
    uint64_t word;

    return memory_read(thread, address, &word, sizeof(word)) ? word : 0;
}

bool memory_write(pid_t thread, uint64_t address, const void *bytes, size_t size)
{
    struct iovec here = {(void *)bytes, size};
    struct iovec there = {(void *)address, size};

    return process_vm_writev(thread, &here, 1, &there, 1, 0) == (ssize_t)size;
}
