#include "user/trace/codes.h"

#include "user/base/thread.h"
#include "user/runtime/code_book.h"
#include "user/trace/ring_thread.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { MOST_CODE_BYTES = 32 << 20, DRAIN_ATTEMPTS = 20, DRAIN_PAUSE_MICROSECONDS = 1000 };

struct codes {
    const struct kernel *kernel;
    struct ring_thread thread;
    pthread_mutex_t lock;
    struct ring_buffer *messages;
    struct code_book book;
};

static int on_message(void *context, void *data, size_t size)
{
    struct codes *codes = context;

    code_book_enter(&codes->book, data, size);
    return 0;
}

static bool drain(void *argument)
{
    struct codes *codes = argument;

    LOCK_SCOPE(&codes->lock);
    ring_buffer__consume(codes->messages);
    return false;
}

static void unlist(uint64_t fingerprint, void *context)
{
    const struct codes *codes = context;

    bpf_map_delete_elem(codes->kernel->maps.code_numbers, &fingerprint);
}

struct codes *codes_create(const struct kernel *kernel)
{
    struct codes *codes = must_calloc(1, sizeof(*codes));

    codes->kernel = kernel;
    codes->book = (struct code_book){
        .budget = {MAX_CODES / 2, MOST_CODE_BYTES}, .unlist = unlist, .context = codes};
    pthread_mutex_init(&codes->lock, NULL);
    codes->messages = ring_buffer__new(kernel->maps.new_codes, on_message, codes, NULL);
    if (codes->messages &&
        ring_thread_start(&codes->thread, "mw-codes", kernel->maps.new_codes, drain, codes))
        return codes;

    int cause = errno;
    codes_destroy(codes);
    errno = cause;
    return NULL;
}

void codes_destroy(struct codes *codes)
{
    if (!codes)
        return;
    ring_thread_stop(&codes->thread);
    ring_buffer__free(codes->messages);
    code_book_free(&codes->book);
    free(codes);
}

static bool has_backlog(const struct codes *codes)
{
    return poll(&(struct pollfd){.fd = codes->kernel->maps.new_codes, .events = POLLIN}, 1, 0) > 0;
}

struct frame *codes_name_frame(struct codes *codes, uint64_t frame)
{
    LOCK_SCOPE(&codes->lock);
    struct frame *named = code_book_frame(&codes->book, frame);
    bool was_sent = frame >> FRAME_POSITION_BITS != FRAME_MANAGED >> FRAME_POSITION_BITS;

    /* It is in the ring, perhaps behind a message whose writer was preempted halfway. */
    for (int attempt = 0; !named && was_sent && attempt < DRAIN_ATTEMPTS && has_backlog(codes);
         attempt++) {
        if (attempt > 0)
            usleep(DRAIN_PAUSE_MICROSECONDS);
        ring_buffer__consume(codes->messages);
        named = code_book_frame(&codes->book, frame);
    }
    return named;
}
