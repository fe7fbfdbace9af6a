/* Descriptions of Python and JVM functions, their line tables, and a JVM's counters. */
#include "tests/unit/unit.h"

#include "user/runtime/code_book.h"
#include "user/runtime/jvm_memory.h"
#include "user/runtime/line_tables.h"
#include "user/runtime/python_source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TABLE(format, first_line, ...)                                                             \
    {                                                                                              \
        format, first_line, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}) \
    }

static void python_line_tables(void **state)
{
    const struct line_table old = TABLE(CODE_PYTHON_3_8, 10, 0, 1, 6, 127, 0, 73, 4, 0xfe);
    const struct line_table ranges = TABLE(CODE_PYTHON_3_10, 10, 4, 1, 2, 0x80, 0, 127, 2, 0xff);
    const struct line_table locations =
        TABLE(CODE_PYTHON_3_11, 10, 0x80, 0, 0xe1, 1, 2, 0xf8, 0xe8, 0x49, 0x03);

    assert_int_equal(line_table_find(&old, 4), 11);
    assert_int_equal(line_table_find(&old, 6), 211);
    assert_int_equal(line_table_find(&old, 99), 209);
    assert_int_equal(line_table_find(&ranges, 1), 11);
    assert_int_equal(line_table_find(&ranges, 2), 0);
    assert_int_equal(line_table_find(&ranges, 3), 137);
    assert_int_equal(line_table_find(&ranges, 4), 0);
    assert_int_equal(line_table_find(&locations, 0), 10);
    assert_int_equal(line_table_find(&locations, 2), 12);
    assert_int_equal(line_table_find(&locations, 3), 0);
    assert_int_equal(line_table_find(&locations, 4), 0); /* 100 lines back, to before the file */
    assert_int_equal(line_table_find(&old, POSITION_UNKNOWN), 0);
}

static void hotspot_line_tables(void **state)
{
    const struct line_table plain =
        TABLE(CODE_HOTSPOT_11, 0, 0xff, 0, 200, 0, 10 << 3 | 2, 0xff, 9, 20, 0, 1 << 3 | 1);
    const struct line_table biased = TABLE(CODE_HOTSPOT_21, 0, 0xff, 1, 201, 1, 10 << 3 | 2);

    assert_int_equal(line_table_find(&plain, 4), 100);
    assert_int_equal(line_table_find(&plain, 7), 112); /* listed after a later position */
    assert_int_equal(line_table_find(&plain, 50), 102);
    assert_int_equal(line_table_find(&biased, 9), 100);
    assert_int_equal(line_table_find(&biased, 10), 102);
}

static void a_function_is_qualified_by_its_source(void **state)
{
    static const char SOURCE[] = "class Data(Base):\n"
                                 "    '''It's\n"
                                 "class Quoted:\\'''\n"
                                 "    '''\n"
                                 "# class Comment: (\n"
                                 "    sizes = [\n"
                                 "1, '#]']\n"
                                 "\n"
                                 "    @cache(\n" /* line 9 */
                                 "        2)\n"
                                 "    async def load(self):\n"
                                 "        if self:\n"
                                 "            def load(): pass\n"
                                 "if True:\n"
                                 "    def load(): 'never closed";

    assert_new_string(python_source_qualify(SOURCE, "load", 9), "Data.load");
    assert_new_string(python_source_qualify(SOURCE, "load", 13), "Data.load.<locals>.load");
    assert_new_string(python_source_qualify(SOURCE, "load", 15), "load");
    /* The file has changed since it was loaded. */
    assert_null(python_source_qualify(SOURCE, "loa", 9));
    assert_null(python_source_qualify(SOURCE, "load", 8));
    assert_null(python_source_qualify(SOURCE, "load", 12));
    assert_null(python_source_qualify(SOURCE, "load", 16));
}

static void a_process_that_has_gone_names_no_file_of_the_host(void **state)
{
    char path[] = "/tmp/memwatch-XXXXXX.py";
    AUTO_CLOSE int fd = mkstemps(path, strlen(".py"));

    assert_int_equal(write(fd, "pass", 4), 4);
    char *of_living = python_source_read(getpid(), path);
    AUTO_FREE char *of_gone = python_source_read(INT_MAX, path);
    unlink(path);

    assert_new_string(of_living, "pass");
    assert_null(of_gone);
}

static VEC(uint64_t) unlisted;

static void note_unlisted(uint64_t fingerprint, void *context)
{
    vec_push(&unlisted, fingerprint);
}

static void send_part(struct code_book *book, uint32_t number, enum code_part part, uint16_t width,
                      const void *bytes, size_t size)
{
    struct code_message message = {number, part, width, {{0}}};

    memcpy(message.block.bytes, bytes, size);
    code_book_enter(book, &message, offsetof(struct code_message, block) + size);
}

static void send_summary(struct code_book *book, uint32_t number, enum code_format format)
{
    struct code_summary summary = {.fingerprint = number * 100ULL, .format = format};

    send_part(book, number, PART_SUMMARY, 0, &summary, sizeof(summary));
}

/* NULL stands for no frame at all. */
static void assert_named(struct code_book *book, uint64_t number, const char *function)
{
    struct frame *frame = code_book_frame(book, FRAME_MANAGED | number << FRAME_POSITION_BITS);

    assert_string_equal(frame ? frame->function : "(none)", function ? function : "(none)");
    if (frame)
        frame_release(frame);
}

static void pieces_of_several_functions_are_put_together(void **state)
{
    struct code_book book = {.budget = {10, 1000}};
    const char class[] = "acme/Job$$Lambda$7+0x0000000800c01000";

    send_part(&book, 1, PART_NAME, 2, u"\u8bfb", 2);
    send_part(&book, 2, PART_NAME, 0, "run", 3);
    send_part(&book, 1, PART_NAME, 2, u"\u00e9x", 3); /* half a character at the end */
    send_part(&book, 2, PART_CLASS, 0, class, strlen(class));
    send_part(&book, 3, PART_NAME, 4, (uint32_t[]){0x20000, UINT32_MAX}, 8);
    assert_named(&book, 1, NULL);
    send_summary(&book, 1, CODE_PYTHON_3_11);
    send_summary(&book, 2, CODE_HOTSPOT_11);
    send_summary(&book, 3, CODE_PYTHON_3_8);

    assert_named(&book, 1, "\u8bfb\u00e9");
    assert_named(&book, 2, "acme.Job$$Lambda.run");
    assert_named(&book, 3, "\U00020000\ufffd");
    code_book_free(&book);
}

static void check_eviction(struct code_budget room_for_two)
{
    struct code_book book = {.budget = room_for_two, .unlist = note_unlisted};

    for (uint32_t number = 1; number <= 5; number++) {
        send_part(&book, number, PART_NAME, 0, "name", 4);
        send_summary(&book, number, CODE_PYTHON_3_11);
    }
    assert_int_equal(unlisted.count, 3);
    assert_int_equal(*vec_last(&unlisted), 300);
    assert_named(&book, 1, NULL);
    assert_named(&book, 2, "name");
    code_book_free(&book);
    vec_free(&unlisted);
}

static void the_oldest_are_unlisted_long_before_they_are_forgotten(void **state)
{
    check_eviction((struct code_budget){2, 1000});
    check_eviction((struct code_budget){1000, 8});
}

static void named_frames_count_against_the_budget(void **state)
{
    struct code_book book = {.budget = {10, 1000}, .unlist = note_unlisted};
    struct frame *frame;
    uint64_t position = 0;

    send_part(&book, 1, PART_NAME, 0, "name", 4);
    send_summary(&book, 1, CODE_PYTHON_3_11);
    while (position < 1000 &&
           (frame = code_book_frame(&book, 1ULL << FRAME_POSITION_BITS | position++)))
        frame_release(frame);
    assert_in_range(position, 10, 100);
    assert_int_equal(unlisted.count, 1);
    code_book_free(&book);
    vec_free(&unlisted);
}

struct counter {
    uint32_t size, name_offset, vector_length, type, value_offset;
    char name[44];
    uint64_t value;
};

#define COUNTER(name, value)                                \
    {                                                       \
        sizeof(struct counter), 20, 0, 'J', 64, name, value \
    }

static void counters_add_up_and_damage_ends_them(void **state)
{
    struct {
        uint32_t prologue[8];
        struct counter counters[7];
    } data = {
        {0xc0c0feca, [6] = 32},
        {COUNTER("sun.gc.generation.0.capacity", 100), COUNTER("sun.gc.generation.1.capacity", 200),
         COUNTER("sun.gc.generation.0.space.0.capacity", 1),
         COUNTER("sun.gc.generation.0.space.2.used", 7), COUNTER("sun.gc.metaspace.capacity", 50),
         COUNTER("sun.gc.collector.0.invocations", 3),
         COUNTER("sun.gc.collector.1.invocations", 1)},
    };
    struct jvm_memory memory = jvm_memory_of_counters((void *)&data, sizeof(data));

    assert_true(memory.known);
    assert_int_equal(memory.heap_committed_bytes, 300);
    assert_int_equal(memory.heap_used_bytes, 7);
    assert_int_equal(memory.metaspace_bytes, 50);
    assert_int_equal(memory.collections, 4);
    data.counters[0].value_offset = UINT32_MAX - 4;
    data.counters[1].size = 0;
    assert_false(jvm_memory_of_counters((void *)&data, sizeof(data)).known);
}

RUN_TESTS(TEST(named_frames_count_against_the_budget), TEST(a_function_is_qualified_by_its_source),
          TEST(a_process_that_has_gone_names_no_file_of_the_host), TEST(python_line_tables),
          TEST(hotspot_line_tables), TEST(pieces_of_several_functions_are_put_together),
          TEST(the_oldest_are_unlisted_long_before_they_are_forgotten),
          TEST(counters_add_up_and_damage_ends_them))
