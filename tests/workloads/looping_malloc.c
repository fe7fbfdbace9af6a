/* An allocator whose malloc() loops back into its own first bytes, so that no jump fits there. */
#include <stddef.h>

void free(void *block);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);

void glibc_free(void *block) __asm__("__libc_free");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");

__asm__(".text\n.globl malloc\n.type malloc, @function\n"
        "malloc: .cfi_startproc\n"
        "    xor %eax, %eax\n"
        "    inc %eax\n"
        "1:  inc %eax\n"
        "    cmp $3, %eax\n"
        "    jb 1b\n"
        "    jmp __libc_malloc@PLT\n"
        ".cfi_endproc\n.size malloc, . - malloc");

void free(void *block)
{
    glibc_free(block);
}

void *calloc(size_t count, size_t size)
{
    return glibc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return glibc_realloc(block, size);
}
