/* What the gate needs of the processor. */
#pragma once

#include <stdint.h>

static inline uint64_t gate_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* Differs between threads. glibc and musl both keep the thread pointer where it points. */
static inline uint64_t gate_thread_pointer(void)
{
    uint64_t pointer;

    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* A place for a uprobe is this, which the kernel emulates, and a return. */
#define GATE_UNPROBED_BYTE 0x90
#define GATE_PROBE_SITE(name)                          \
    __asm__(".pushsection .text\n.globl " #name "\n"   \
            ".type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\nnop\nret\n.cfi_endproc\n" \
            ".size " #name ", 2\n.popsection")
