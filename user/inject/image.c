#include "user/inject/image.h"

#include "gate/abi.h"
#include "user/base/alloc.h"
#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* Writable, since libelf asks for that. */
extern char gate_image[], gate_image_end[];
__asm__(".pushsection .data\n.balign 16\n"
        "gate_image: .incbin \"" GATE_FILE "\"\n"
        "gate_image_end:\n.popsection");

static const char *const NAMES[GATE_SYMBOLS] = {"gate_malloc",  "gate_inner_malloc", "gate_new",
                                                "gate_call",    "gate_free",         "gate_sampled",
                                                "gate_released"};

static uint64_t addresses[GATE_SYMBOLS];

static size_t image_size(void)
{
    return (uintptr_t)gate_image_end - (uintptr_t)gate_image;
}

static void note_address(const struct elf_symbol *symbol, void *found)
{
    for (size_t i = 0; i < GATE_SYMBOLS; i++) {
        if (strcmp(symbol->name, NAMES[i]) == 0)
            ((uint64_t *)found)[i] = symbol->address;
    }
}

static void find_addresses(void)
{
    elf_version(EV_CURRENT);
    AUTO_ELF Elf *elf = must_exist(elf_memory(gate_image, image_size()));

    elf_visit_functions(elf, note_address, addresses);
}

uint64_t gate_image_address(enum gate_symbol symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_addresses);
    return addresses[symbol];
}

bool gate_image_starts_with(const char *header)
{
    return memcmp(header, gate_image, GATE_HEADER_BYTES) == 0;
}

bool gate_image_write(int fd)
{
    return ftruncate(fd, GATE_CODE_BYTES) == 0 &&
           pwrite(fd, gate_image, image_size(), 0) == (ssize_t)image_size();
}

bool gate_image_is_named(const char *name)
{
    return strcmp(name, "memfd:" GATE_NAME) == 0;
}

bool gate_image_is_in(int fd)
{
    AUTO_FREE char *bytes = must_calloc(1, image_size());

    return pread(fd, bytes, image_size(), 0) == (ssize_t)image_size() &&
           memcmp(bytes, gate_image, image_size()) == 0;
}
