/* How ELF files name x86-64. */
#pragma once

#include <elf.h>

#define ARCH_NAME "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_RELOCATION_RELATIVE R_X86_64_RELATIVE
#define ARCH_RELOCATION_ABSOLUTE R_X86_64_64
