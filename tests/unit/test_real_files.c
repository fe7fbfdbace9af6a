/* Probe plans and unwind rows for libraries that are installed. */
#include "tests/unit/unit.h"

#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"
#include "user/elf/unwind_rows.h"
#include "user/trace/probe_plan.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"

struct library {
    int fd;
    Elf *elf;
    struct probe_plan plan;
};

static struct library library_open(const char *path)
{
    struct library library = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    struct registry registry;
    struct error error;

    library.elf = elf_file_open(library.fd, &error);
    assert_non_null(library.elf);
    registry_init(&registry, &(pool_spec_list){0});
    probe_plan_make(&library.plan, &registry, library.elf, NULL);
    registry_free(&registry);
    return library;
}

static void library_close(struct library *library)
{
    probe_plan_free(&library->plan);
    elf_end(library->elf);
    close(library->fd);
}

static void match_name(const struct elf_symbol *symbol, void *context)
{
    struct elf_symbol *wanted = context;

    if (strcmp(symbol->name, wanted->name) == 0)
        *wanted = *symbol;
}

static struct elf_symbol find_symbol(const struct library *library, const char *name)
{
    struct elf_symbol symbol = {.name = name};

    elf_visit_functions(library->elf, match_name, &symbol);
    assert_true(symbol.size > 0);
    return symbol;
}

/* In these libraries, ELF addresses equal file offsets. */
static size_t probes_in(const struct library *library, const struct probe_list *list,
                        const char *name)
{
    struct elf_symbol function = find_symbol(library, name);
    size_t count = 0;

    vec_for_each (offset, &list->offsets)
        count += *offset - function.address < function.size;
    return count;
}

static void operator_new_never_gets_a_uretprobe(void **state)
{
    static const char *const PATHS[] = {LIBRARIES "libjemalloc.so.2", LIBRARIES "libmimalloc.so.2",
                                        LIBRARIES "libtcmalloc_minimal.so.4"};

    for (size_t i = 0; i < ARRAY_SIZE(PATHS); i++) {
        struct library library = library_open(PATHS[i]);

        assert_int_equal(library.plan.heap.allocators.count, 1);
        assert_false(library.plan.may_miss_returns);
        assert_int_equal(probes_in(&library, &library.plan.groups[PROBES_HEAP_ENTRIES], "_Znwm"),
                         1);
        assert_int_equal(probes_in(&library, &library.plan.groups[PROBES_HEAP_URETPROBES], "_Znwm"),
                         0);
        assert_true(probes_in(&library, &library.plan.groups[PROBES_HEAP_RETS], "_Znwm") > 0);
        assert_int_equal(
            probes_in(&library, &library.plan.groups[PROBES_HEAP_URETPROBES], "malloc"), 1);
        vec_for_each (offset, &library.plan.groups[PROBES_HEAP_RETS].offsets) {
            uint8_t opcode = 0;
            assert_int_equal(pread(library.fd, &opcode, 1, (off_t)*offset), 1);
            assert_int_equal(opcode, 0xc3);
        }
        library_close(&library);
    }
}

static void only_allocators_are_probed(void **state)
{
    struct library libc = library_open(LIBRARIES "libc.so.6");
    struct library cxx = library_open(LIBRARIES "libstdc++.so.6");

    assert_string_equal(libc.plan.heap.allocators.items[0]->name, "glibc");
    assert_int_equal(probes_in(&libc, &libc.plan.groups[PROBES_HEAP_FREES], "free"), 1);
    assert_int_equal(probes_in(&libc, &libc.plan.groups[PROBES_HEAP_URETPROBES], "free"), 0);
    assert_int_equal(cxx.plan.groups[PROBES_HEAP_ENTRIES].offsets.count, 0);
    assert_null(cxx.plan.hidden_allocator);
    library_close(&libc);
    library_close(&cxx);
}

static void unwind_rows_are_sorted_and_nearly_all_supported(void **state)
{
    struct library libc = library_open(LIBRARIES "libc.so.6");
    uint64_t malloc_entry = find_symbol(&libc, "malloc").address;
    unwind_row_list rows = {0};
    size_t by_rule[CFA_SIGNAL_FRAME + 1] = {0};
    struct unwind_rule at_entry = {0};
    atomic_bool cancelled = false;
    struct error error;

    assert_true(unwind_rows_build(libc.elf, &cancelled, &rows, &error));
    assert_int_equal(rows.items[0].address, 0);
    vec_for_each (row, &rows) {
        assert_true(row == rows.items || row[-1].address < row->address);
        by_rule[row->rule.cfa]++;
        at_entry = row->address <= malloc_entry ? row->rule : at_entry;
    }
    assert_memory_equal(&at_entry, (&(struct unwind_rule){8, 0, CFA_SP_PLUS, FP_UNCHANGED}),
                        sizeof(at_entry));
    assert_int_equal(vec_last(&rows)->rule.cfa, CFA_NO_RULE);
    assert_int_equal(by_rule[CFA_SIGNAL_FRAME], 1);
    assert_true(by_rule[CFA_OUTERMOST] > 0 && by_rule[CFA_UNSUPPORTED] < rows.count / 100);
    vec_free(&rows);
    library_close(&libc);
}

RUN_TESTS(TEST(operator_new_never_gets_a_uretprobe), TEST(only_allocators_are_probed),
          TEST(unwind_rows_are_sorted_and_nearly_all_supported))
