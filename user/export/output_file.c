#include "user/export/output_file.h"

#include "user/base/alloc.h"
#include "user/base/text.h"
#include "user/base/units.h"
#include "user/export/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_REPORT = 16384 };

const struct output_kind REPORT_OUTPUT = {"report", "-o", 0600, .is_durable = true};
const struct output_kind METRICS_OUTPUT = {"metrics", "--metrics-file", 0644, .is_durable = false};

struct output_file {
    const char *path;
    const struct output_kind *kind;
    struct file_owner owner;
    int directory; /* held open, so that nobody can swap it for a link while memwatch runs */
    int stream;    /* or -1 for a file */
};

struct temporary_name {
    char text[32];
};

static bool explain(const struct output_file *file, int cause, struct error *error)
{
    const char *first = "give";
    const char *wanted = "a file in a directory that you can write to";

    if (cause == ENOENT) {
        first = "create its directory, or give";
        wanted = "another path";
    } else if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
        first = "make room there, or give";
        wanted = "a path on another disk";
    } else if (cause == EMFILE) {
        return error_set_exhausted(error, "write the output", cause);
    } else if (cause == ENXIO || cause == EPIPE) {
        first = "start the pipe's reader first, or give";
        wanted = "a file";
    }
    return error_set(error, "cannot write the %s to %s: %s; %s %s %s", file->kind->noun, file->path,
                     strerror(cause), first, file->kind->option, wanted);
}

static bool refuse_link(const struct output_file *file, const char *verb, struct error *error)
{
    return error_set(
        error, "%s %s symbolic link, which memwatch won't follow; give %s the file's real path",
        file->path, verb, file->kind->option);
}

static bool choose_name(struct temporary_name *name)
{
    unsigned long tag = 0;

    if (getrandom(&tag, sizeof(tag), 0) < 0)
        return false;
    snprintf(name->text, sizeof(name->text), ".memwatch-%016lx", tag);
    return true;
}

static int create_temporary(const struct output_file *file, struct temporary_name *name)
{
    if (!choose_name(name))
        return -1;
    return openat(file->directory, name->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool check_can_create(const struct output_file *file, struct error *error)
{
    struct temporary_name name;
    AUTO_CLOSE int fd = create_temporary(file, &name);

    if (fd < 0)
        return explain(file, errno, error);
    int cause = posix_fallocate(fd, 0, SMALLEST_REPORT);
    unlinkat(file->directory, name.text, 0);
    return cause == 0 || explain(file, cause, error);
}

static bool check_can_replace(const struct output_file *file, const char *name, struct error *error)
{
    struct statx status = {0};

    statx(file->directory, name, AT_SYMLINK_NOFOLLOW, 0, &status);
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return error_set(
            error,
            "%s is a mount point, so it can't be replaced whole; mount its directory instead",
            file->path);
    if (status.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
        return explain(file, EPERM, error);
    return check_can_create(file, error);
}

static bool open_stream(struct output_file *file, const char *name, struct error *error)
{
    file->stream =
        openat(file->directory, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return (file->stream >= 0 && fcntl(file->stream, F_SETFL, 0) == 0) ||
           explain(file, errno, error);
}

static bool open_destination(struct output_file *file, struct error *error)
{
    const char *name = path_basename(file->path);
    AUTO_FREE char *directory = must_format("%.*s.", (int)(name - file->path), file->path);
    struct stat status;

    file->directory = safe_path_open_directory(directory, file->owner.uid);
    if (file->directory < 0 && errno == ELOOP)
        return refuse_link(file, "leads through another user's", error);
    if (file->directory < 0)
        return explain(file, errno, error);
    if (fstatat(file->directory, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
        return errno == ENOENT ? check_can_create(file, error) : explain(file, errno, error);
    if (S_ISREG(status.st_mode))
        return check_can_replace(file, name, error);
    if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
        return open_stream(file, name, error);
    if (S_ISLNK(status.st_mode))
        return refuse_link(file, "is a", error);
    return explain(file, S_ISDIR(status.st_mode) ? EISDIR : EINVAL, error);
}

/* The descriptor that `path` stands for, as with a shell's >(command); or -1. */
static int descriptor_named(const char *path)
{
    uint64_t number;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    return text_starts_with(path, "/dev/fd/") && parse_count(path_basename(path), INT_MAX, &number)
               ? (int)number
               : -1;
}

bool output_path_is_stdout(const char *path)
{
    return path && descriptor_named(path) == STDOUT_FILENO;
}

/* memwatch's own descriptors are all close-on-exec, which an inherited one can't be. */
static bool open_inherited(struct output_file *file, int fd, struct error *error)
{
    if (fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        file->stream = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return file->stream >= 0 || error_set(error,
                                          "%s is not open for writing; sudo closes descriptors "
                                          "above 2, so pipe from `-o -` instead",
                                          file->path);
}

struct output_file *output_file_open(const char *path, const struct output_kind *kind,
                                     struct file_owner owner, struct error *error)
{
    struct output_file *file = must_calloc(1, sizeof(*file));

    *file = (struct output_file){path, kind, owner, .directory = -1, .stream = -1};
    int inherited = descriptor_named(path);
    if (inherited >= 0 ? open_inherited(file, inherited, error) : open_destination(file, error))
        return file;
    output_file_close(file);
    return NULL;
}

void output_file_close(struct output_file *file)
{
    if (!file)
        return;
    close_pointee(&file->directory);
    close_pointee(&file->stream);
    free(file);
}

bool output_file_is_stream(const struct output_file *file)
{
    return file->stream >= 0;
}

struct content {
    content_writer *write;
    const void *argument;
};

/* Leaves `fd` open. Returns 0 or an errno value. */
static int write_content(int fd, struct content content)
{
    AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    FILE *out = copy >= 0 ? fdopen(copy, "w") : NULL;
    if (!out)
        return errno;

    take_fd(&copy);
    content.write(content.argument, out);
    int cause = fflush(out) != 0 || ferror(out) ? errno ?: EIO : 0;
    return fclose(out) != 0 && cause == 0 ? errno : cause;
}

static int fill_file(const struct output_file *file, int fd, struct content content)
{
    /* Where the file system has no owners, or squashes root, the file is still better than none. */
    if (fchmod(fd, file->kind->mode) != 0 || fchown(fd, file->owner.uid, file->owner.gid) != 0)
        errno = 0;

    int cause = write_content(fd, content);
    return cause == 0 && file->kind->is_durable && fsync(fd) != 0 ? errno : cause;
}

/* A file without a name leaves nothing behind if memwatch is killed. -1 if that can't be had. */
static int write_unnamed(const struct output_file *file, struct content content,
                         struct temporary_name *name)
{
    AUTO_CLOSE int fd = openat(file->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;

    AUTO_FREE char *handle = must_format("/proc/self/fd/%d", fd);
    int cause = fill_file(file, fd, content);
    if (cause != 0)
        return cause;
    return choose_name(name) &&
                   linkat(AT_FDCWD, handle, file->directory, name->text, AT_SYMLINK_FOLLOW) == 0
               ? 0
               : -1;
}

static int write_named(const struct output_file *file, struct content content,
                       struct temporary_name *name)
{
    AUTO_CLOSE int fd = create_temporary(file, name);

    return fd < 0 ? errno : fill_file(file, fd, content);
}

/* Without this, a crash of the machine could bring back a much older file. */
static void make_rename_durable(const struct output_file *file)
{
    AUTO_CLOSE int directory = openat(file->directory, ".", O_RDONLY | O_CLOEXEC);

    if (directory >= 0)
        fsync(directory);
}

static int replace_file(const struct output_file *file, struct content content)
{
    struct temporary_name name = {""};
    int cause = write_unnamed(file, content, &name);

    if (cause < 0)
        cause = write_named(file, content, &name);
    if (cause == 0 &&
        renameat(file->directory, name.text, file->directory, path_basename(file->path)) != 0)
        cause = errno;
    if (cause != 0)
        unlinkat(file->directory, name.text, 0);
    else if (file->kind->is_durable)
        make_rename_durable(file);
    return cause;
}

bool output_file_write(struct output_file *file, content_writer *write, const void *content,
                       struct error *error)
{
    struct content job = {write, content};
    int cause = file->stream >= 0 ? write_content(file->stream, job) : replace_file(file, job);

    return cause == 0 || explain(file, cause, error);
}
