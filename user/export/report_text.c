#include "user/export/report_text.h"

#include "user/base/alloc.h"
#include "user/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { FIRST_READ = 65536 };

struct buffer {
    char *bytes;
    size_t length;
};

static bool explain(const char *path, int cause, struct error *error)
{
    const char *remedy = "give a file that `memwatch -o` wrote";

    if (cause == EACCES)
        remedy = "reports are private to their owner, so ask for a copy or use sudo";
    return error_set(error, "cannot read %s: %s; %s", path, strerror(cause), remedy);
}

static bool reject_size(const char *path, struct error *error)
{
    return error_set(error, "%s is larger than the limit of %s; record with a smaller --max-report",
                     path, format_bytes(LARGEST_REPORT).text);
}

static const char *utf16_encoding(const struct buffer *buffer)
{
    if (buffer->length < 2)
        return NULL;
    if (memcmp(buffer->bytes, "\xff\xfe", 2) == 0 || memcmp(buffer->bytes, "{\0", 2) == 0)
        return "UTF-16LE";
    if (memcmp(buffer->bytes, "\xfe\xff", 2) == 0 || memcmp(buffer->bytes, "\0{", 2) == 0)
        return "UTF-16BE";
    return NULL;
}

/* So that a core dump or /dev/zero need not be read to its end before the parser rejects it. */
static bool may_be_report(const struct buffer *buffer)
{
    return utf16_encoding(buffer) ||
           buffer->bytes[strspn(buffer->bytes, "\xef\xbb\xbf \t\r\n")] == '{' ||
           strspn(buffer->bytes, " \t\r\n") == buffer->length;
}

static bool check_stream(gzFile stream, const char *path, struct error *error)
{
    int cause = errno;
    int status;

    gzerror(stream, &status);
    if (status == Z_OK)
        return true;
    if (status == Z_ERRNO)
        return explain(path, cause, error);
    return error_set(error, "%s is a %s gzip file; copy it again", path,
                     status == Z_BUF_ERROR ? "truncated" : "damaged");
}

static bool read_stream(gzFile stream, const char *path, struct buffer *buffer, struct error *error)
{
    for (size_t room = FIRST_READ;; room = MIN(room * 2, LARGEST_REPORT + 1)) {
        buffer->bytes = must_realloc(buffer->bytes, room + 1, 1);
        int count = gzread(stream, buffer->bytes + buffer->length, room - buffer->length);

        buffer->length += MAX(count, 0);
        buffer->bytes[buffer->length] = '\0';
        if (buffer->length > LARGEST_REPORT)
            return reject_size(path, error);
        if (buffer->length < room || !may_be_report(buffer))
            return check_stream(stream, path, error);
    }
}

static bool read_file(const char *path, struct buffer *buffer, struct error *error)
{
    AUTO_CLOSE int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        return explain(path, errno, error);
    if (status.st_size > LARGEST_REPORT)
        return reject_size(path, error);

    gzFile stream = must_exist(gzdopen(take_fd(&fd), "rb"));
    bool is_read = read_stream(stream, path, buffer, error);
    gzclose(stream);
    return is_read;
}

/* Windows PowerShell's `>` writes UTF-16. */
static bool convert_to_utf8(struct buffer *buffer, const char *path, struct error *error)
{
    const char *encoding = utf16_encoding(buffer);
    if (!encoding)
        return true;

    AUTO_FREE char *original = buffer->bytes;
    size_t room = buffer->length / 2 * 3;
    char *in = original;
    char *out = buffer->bytes = must_calloc(room + 1, 1);
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool is_converted = false;

    if (converter != (iconv_t)-1) {
        is_converted = iconv(converter, &in, &buffer->length, &out, &room) != (size_t)-1;
        iconv_close(converter);
    }
    buffer->length = out - buffer->bytes;
    return is_converted ||
           error_set(error,
                     "%s is UTF-16 that is truncated or can't be converted; save it as UTF-8",
                     path);
}

char *report_text_load(const char *path, size_t *length, struct error *error)
{
    struct buffer buffer = {0};

    if (!read_file(path, &buffer, error) || !convert_to_utf8(&buffer, path, error)) {
        free(buffer.bytes);
        return NULL;
    }
    *length = buffer.length;
    return buffer.bytes;
}
