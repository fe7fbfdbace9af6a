/* Mappings and pages with a known truth. */
#include "tests/growth/paced.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const size_t MIB = 1 << 20;

#define MAP(address, size, flags) \
    ((char *)keep(mmap(address, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags), -1, 0)))

static char *small_paged(char *memory, size_t size)
{
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

FRAME static void fill(char *memory, size_t size)
{
    keep(memset(small_paged(memory, size), 1, size));
}

FRAME static void reserve(void)
{
    MAP(NULL, 1024 * MIB, MAP_PRIVATE | MAP_NORESERVE);
}

FRAME static char *map_to_cut(void)
{
    return MAP(NULL, 40 * MIB, MAP_PRIVATE);
}

FRAME static void map_over(char *address)
{
    MAP(address, 4 * MIB, MAP_PRIVATE | MAP_FIXED);
}

FRAME static char *map_to_move(void)
{
    return MAP(NULL, 8 * MIB, MAP_PRIVATE);
}

FRAME static void map_by_raw_syscall(void)
{
    syscall(SYS_mmap, NULL, 3 * MIB, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    keep(NULL);
}

FRAME static void move_break(char **arguments)
{
    keep(sbrk((intptr_t)(6 * MIB)));
    keep(sbrk(-(intptr_t)(4 * MIB)));
}

FRAME static void allocate_large(void)
{
    fill(malloc(50 * MIB), 50 * MIB);
    keep(aligned_alloc(4096, 10 * MIB));
}

static void change_mappings(char **arguments)
{
    char *cut = map_to_cut();
    char *moved = map_to_move();

    reserve();
    fill(cut, 40 * MIB);
    munmap(cut + 10 * MIB, 6 * MIB);
    munmap(cut + 38 * MIB, 2 * MIB);
    map_over(cut + 20 * MIB);
    fill(moved, 8 * MIB);
    require(mremap(moved, 8 * MIB, 300 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
    require(munmap(cut + 1, MIB) != 0);
    map_by_raw_syscall();
    allocate_large();
}

FRAME static void write_and_discard(void)
{
    char *memory = MAP(NULL, 32 * MIB, MAP_PRIVATE);

    fill(memory, 32 * MIB);
    madvise(memory, 24 * MIB, MADV_DONTNEED);
    keep(NULL);
}

FRAME static void read_into_new_buffer(void)
{
    int zeroes = open("/dev/zero", O_RDONLY);
    char *memory = small_paged(MAP(NULL, 8 * MIB, MAP_PRIVATE), 8 * MIB);

    for (size_t done = 0; done < 8 * MIB; done += 4096)
        require(read(zeroes, memory + done, 4096) == 4096);
}

FRAME static void only_read(void)
{
    volatile char *memory = small_paged(MAP(NULL, 16 * MIB, MAP_PRIVATE), 16 * MIB);

    for (size_t offset = 0; offset < 16 * MIB; offset += 4096)
        require(memory[offset] == 0);
}

FRAME static void write_huge_pages(void)
{
    char *memory = MAP(NULL, 66 * MIB, MAP_PRIVATE);

    memory += -(uintptr_t)memory % (2 * MIB);
    madvise(memory, 64 * MIB, MADV_HUGEPAGE);
    keep(memset(memory, 1, 64 * MIB));
}

static void touch_pages(char **arguments)
{
    write_and_discard();
    read_into_new_buffer();
    only_read();
    write_huge_pages();
}

/* More records than the ring holds, and only then the one that matters. */
static void flood(char **arguments)
{
    char *kept = map_to_move();
    char *gone = map_to_cut();

    munmap(gone, 40 * MIB);
    checkpoint("mapped");
    for (int i = 0; i < 400000; i++)
        munmap(gone, MIB);
    munmap(kept, 8 * MIB);
}

static char *inherited;

FRAME static void write_inherited(void)
{
    keep(memset(inherited, 2, 16 * MIB));
}

FRAME static void read_then_write_fresh(void)
{
    volatile char *memory = small_paged(MAP(NULL, 8 * MIB, MAP_PRIVATE), 8 * MIB);

    for (size_t offset = 0; offset < 8 * MIB; offset += 4096)
        memory[offset] = (char)(memory[offset] + 1);
}

static void live_as_child(void)
{
    checkpoint("forked");
    write_inherited();
    read_then_write_fresh();
    checkpoint("written");
}

/* Both hold one segment of 20 MiB. */
static void fork_and_write(char **arguments)
{
    size_t size = (size_t)number_from(arguments[0]) * MIB;

    fill(MAP(NULL, 20 * MIB, MAP_SHARED), 20 * MIB);
    inherited = MAP(NULL, size, MAP_PRIVATE);
    fill(inherited, size);
    waitpid(in_child(live_as_child), NULL, 0);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"mappings", change_mappings}, {"pages", touch_pages},
        {"break", move_break},         {"flood", flood},
        {"fork", fork_and_write},      {NULL, NULL}};

    return play_scenario(SCENARIOS, argv);
}
