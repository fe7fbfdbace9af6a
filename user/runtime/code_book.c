#include "user/runtime/code_book.h"

#include "user/base/hash.h"
#include "user/runtime/hotspot_method.h"

#include <string.h>

struct named_position {
    uint32_t position;
    struct frame *frame;
};

struct code_entry {
    uint32_t number;
    pid_t pid; /* the first to run it */
    bool is_whole;
    bool is_listed;
    uint64_t fingerprint;
    size_t bytes;
    struct managed_code code;
    VEC(struct named_position) named;
    UT_hash_handle hh;
};

static void entry_destroy(struct code_entry *entry)
{
    vec_for_each (named, &entry->named)
        frame_release(named->frame);
    vec_free(&entry->named);
    managed_code_free(&entry->code);
    free(entry);
}

static struct code_entry *entry_for(struct code_book *book, uint32_t number)
{
    struct code_entry *entry = hash_find(book->entries, number);
    if (entry)
        return entry;

    entry = must_calloc(1, sizeof(*entry));
    *entry = (struct code_entry){.number = number, .is_listed = true};
    hash_add(book->entries, number, entry);
    if (!book->oldest_listed)
        book->oldest_listed = entry;
    book->listed.count++;
    book->kept.count++;
    return entry;
}

static void weigh(struct code_book *book, struct code_entry *entry)
{
    const struct code_text *parts = entry->code.parts;
    size_t names = parts[PART_NAME].size + parts[PART_CLASS].size + parts[PART_FILE].size;
    size_t frames = entry->named.count * (sizeof(struct frame) + names);
    size_t added = names + parts[PART_LINES].size + frames - entry->bytes;

    entry->bytes += added;
    book->kept.bytes += added;
    book->listed.bytes += entry->is_listed ? added : 0;
}

static bool is_over(struct code_budget used, struct code_budget budget, size_t times)
{
    return used.count > budget.count * times || used.bytes > budget.bytes * times;
}

/* In two steps, since stacks with a function's old number may still be waiting to be named. */
static void make_room(struct code_book *book)
{
    while (book->oldest_listed && is_over(book->listed, book->budget, 1)) {
        struct code_entry *entry = book->oldest_listed;

        if (entry->is_whole)
            book->unlist(entry->fingerprint, book->context);
        entry->is_listed = false;
        book->listed.count--;
        book->listed.bytes -= entry->bytes;
        book->oldest_listed = entry->hh.next;
    }
    hash_for_each (entry, book->entries) {
        if (entry->is_listed || !is_over(book->kept, book->budget, 2))
            break;
        book->kept.count--;
        book->kept.bytes -= entry->bytes;
        hash_remove(book->entries, entry);
        entry_destroy(entry);
    }
}

static void complete(struct code_entry *entry, const struct code_summary *summary)
{
    entry->is_whole = true;
    entry->pid = (pid_t)summary->pid;
    entry->fingerprint = summary->fingerprint;
    entry->code.format = summary->format;
    entry->code.first_line = summary->first_line;
    if (summary->unread_method)
        hotspot_method_read(entry->pid, &summary->hotspot, summary->unread_method, &entry->code);
}

void code_book_enter(struct code_book *book, const struct code_message *message, size_t size)
{
    if (size < offsetof(struct code_message, block))
        return;
    size -= offsetof(struct code_message, block);
    struct code_entry *entry = entry_for(book, message->number);

    if (message->part < CODE_PARTS)
        managed_code_append(&entry->code, message->part, message->width, message->block.bytes,
                            size);
    else if (size >= sizeof(struct code_summary))
        complete(entry, &message->block.summary);
    weigh(book, entry);
    make_room(book);
}

struct frame *code_book_frame(struct code_book *book, uint64_t frame)
{
    uint32_t number = (uint32_t)(frame >> FRAME_POSITION_BITS);
    uint32_t position = frame & POSITION_UNKNOWN;
    struct code_entry *entry = hash_find(book->entries, number);

    if (!entry || !entry->is_whole)
        return NULL;
    if (entry->named.count == 0)
        managed_code_qualify(&entry->code, entry->pid);
    vec_for_each (named, &entry->named) {
        if (named->position == position)
            return frame_retain(named->frame);
    }
    struct frame *made = managed_code_frame(&entry->code, position);

    vec_push(&entry->named, (struct named_position){position, frame_retain(made)});
    weigh(book, entry);
    make_room(book);
    return made;
}

void code_book_free(struct code_book *book)
{
    hash_destroy(book->entries, entry_destroy);
}
