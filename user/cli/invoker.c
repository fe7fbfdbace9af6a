#include "user/cli/invoker.h"

#include "user/base/units.h"

#include <fcntl.h>
#include <grp.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PASSWD_NAME, PASSWD_HOME = 5, PASSWD_FIELDS };

static bool read_id(const char *variable, uint64_t *id)
{
    const char *text = getenv(variable);

    return text && parse_count(text, UINT32_MAX - 1, id);
}

struct file_owner invoker_identity(void)
{
    uint64_t uid;
    uint64_t gid;

    if (geteuid() == 0 && read_id("SUDO_UID", &uid) && read_id("SUDO_GID", &gid))
        return (struct file_owner){(uid_t)uid, (gid_t)gid};
    return (struct file_owner){geteuid(), getegid()};
}

/* The first line that a program prints, or NULL. The caller frees it. */
static char *ask(const char *program, const char *option, const char *subject)
{
    char *const arguments[] = {(char *)program, (char *)option, (char *)subject, NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    bool is_started = posix_spawn(&pid, program, &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *output = must_exist(fdopen(ends[0], "r"));
    AUTO_FREE char *line = NULL;
    bool has_line = getline(&line, &(size_t){0}, output) > 0;
    fclose(output);
    if (is_started)
        waitpid(pid, NULL, 0);
    return has_line ? must_format("%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

/* By getent and id, since a static build can't load the plug-ins that know a cluster's users. */
struct invoker invoker_look_up(void)
{
    struct invoker invoker = {.identity = invoker_identity()};
    if (invoker.identity.uid == geteuid())
        return invoker;

    AUTO_FREE char *uid = must_format("%u", invoker.identity.uid);
    AUTO_FREE char *account = ask("/usr/bin/getent", "passwd", uid);
    const char *fields[PASSWD_FIELDS];
    char *rest = account;
    for (size_t i = 0; i < PASSWD_FIELDS; i++)
        fields[i] = strsep(&rest, ":");
    if (!fields[PASSWD_HOME])
        return invoker;
    invoker.name = must_strdup(fields[PASSWD_NAME]);
    invoker.home = must_strdup(fields[PASSWD_HOME]);

    AUTO_FREE char *groups = ask("/usr/bin/id", "-G", invoker.name);
    uint64_t gid;
    for (rest = groups; rest && parse_count(strsep(&rest, " "), UINT32_MAX - 1, &gid);)
        vec_push(&invoker.groups, (gid_t)gid);
    return invoker;
}

bool invoker_become(const struct invoker *invoker)
{
    if (invoker->identity.uid == geteuid())
        return true;
    if (invoker->name) {
        setenv("HOME", invoker->home, true);
        setenv("USER", invoker->name, true);
        setenv("LOGNAME", invoker->name, true);
    }
    return setgroups(invoker->groups.count, invoker->groups.items) == 0 &&
           setgid(invoker->identity.gid) == 0 && setuid(invoker->identity.uid) == 0;
}

void invoker_free(struct invoker *invoker)
{
    free(invoker->name);
    free(invoker->home);
    vec_free(&invoker->groups);
}
