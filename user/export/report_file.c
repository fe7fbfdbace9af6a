#include "user/export/report_file.h"

#include "user/base/text.h"
#include "user/export/json.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_REPORT = 16384 };

struct report_file {
    const char *path;
    struct file_owner owner;
    int directory; /* held open, so that nobody can swap it for a link while memwatch runs */
    int stream;    /* or -1 for a file */
};

struct temporary_name {
    char text[32];
};

static bool explain(const struct report_file *file, int cause, struct error *error)
{
    const char *remedy = "give -o a file in a directory that you can write to";

    if (cause == ENOENT)
        remedy = "create its directory, or give -o another path";
    else if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        remedy = "make room there, or give -o a path on another disk";
    else if (cause == ENXIO)
        remedy = "start the pipe's reader first";
    return error_set(error, "cannot write the report to %s: %s; %s", file->path, strerror(cause),
                     remedy);
}

static int create_temporary(const struct report_file *file, struct temporary_name *name)
{
    unsigned long tag = 0;

    if (getrandom(&tag, sizeof(tag), 0) < 0)
        return -1;
    snprintf(name->text, sizeof(name->text), ".memwatch-%016lx", tag);
    return openat(file->directory, name->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool check_can_create(const struct report_file *file, struct error *error)
{
    struct temporary_name name;
    AUTO_CLOSE int fd = create_temporary(file, &name);

    if (fd < 0)
        return explain(file, errno, error);
    int cause = posix_fallocate(fd, 0, SMALLEST_REPORT);
    unlinkat(file->directory, name.text, 0);
    return cause == 0 || explain(file, cause, error);
}

static bool check_can_replace(const struct report_file *file, const char *name, struct error *error)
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

static bool open_stream(struct report_file *file, const char *name, struct error *error)
{
    file->stream =
        openat(file->directory, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return (file->stream >= 0 && fcntl(file->stream, F_SETFL, 0) == 0) ||
           explain(file, errno, error);
}

static bool open_destination(struct report_file *file, struct error *error)
{
    const char *name = path_basename(file->path);
    AUTO_FREE char *directory = must_format("%.*s.", (int)(name - file->path), file->path);
    struct stat status;

    file->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->directory < 0)
        return explain(file, errno, error);
    if (fstatat(file->directory, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
        return errno == ENOENT ? check_can_create(file, error) : explain(file, errno, error);
    if (S_ISREG(status.st_mode))
        return check_can_replace(file, name, error);
    if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
        return open_stream(file, name, error);
    if (S_ISLNK(status.st_mode))
        return error_set(error,
                         "%s is a symbolic link, which memwatch won't follow as root; give -o the "
                         "file's real path",
                         file->path);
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

bool report_path_is_stdout(const char *path)
{
    return path && descriptor_named(path) == STDOUT_FILENO;
}

/* memwatch's own descriptors are all close-on-exec, which an inherited one can't be. */
static bool open_inherited(struct report_file *file, int fd, struct error *error)
{
    if (fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        file->stream = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return file->stream >= 0 || error_set(error,
                                          "%s is not open for writing; sudo closes descriptors "
                                          "above 2, so pipe from `-o -` instead",
                                          file->path);
}

struct report_file *report_file_open(const char *path, struct file_owner owner, struct error *error)
{
    struct report_file *file = must_calloc(1, sizeof(*file));

    *file = (struct report_file){path, owner, .directory = -1, .stream = -1};
    int inherited = descriptor_named(path);
    if (inherited >= 0 ? open_inherited(file, inherited, error) : open_destination(file, error))
        return file;
    report_file_close(file);
    return NULL;
}

void report_file_close(struct report_file *file)
{
    if (!file)
        return;
    close_pointee(&file->directory);
    close_pointee(&file->stream);
    free(file);
}

/* Closes `fd`. Returns 0 or an errno value. */
static int write_and_close(int fd, const struct snapshot *snapshot, bool to_disk)
{
    FILE *out = fdopen(fd, "w");
    if (!out) {
        close_pointee(&fd);
        return errno;
    }
    json_write_report(snapshot, out);
    int cause = fflush(out) != 0 || ferror(out) || (to_disk && fsync(fd) != 0) ? errno : 0;
    return fclose(out) != 0 && cause == 0 ? errno : cause;
}

static int replace_file(const struct report_file *file, const struct snapshot *snapshot)
{
    struct temporary_name name;
    int fd = create_temporary(file, &name);
    if (fd < 0)
        return errno;

    /* Where the file system has no owners, or squashes root, the file is still better than none. */
    if (fchown(fd, file->owner.uid, file->owner.gid) != 0)
        errno = 0;
    int cause = write_and_close(fd, snapshot, true);
    if (cause == 0 &&
        renameat(file->directory, name.text, file->directory, path_basename(file->path)) != 0)
        cause = errno;
    if (cause != 0)
        unlinkat(file->directory, name.text, 0);
    return cause;
}

bool report_file_write(struct report_file *file, const struct snapshot *snapshot,
                       struct error *error)
{
    int cause = 0;

    if (file->stream < 0)
        cause = replace_file(file, snapshot);
    else if (snapshot->is_final)
        cause = write_and_close(fcntl(file->stream, F_DUPFD_CLOEXEC, 0), snapshot, false);
    return cause == 0 || explain(file, cause, error);
}
