#include "user/cli/invoker.h"

#include "user/base/units.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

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

bool invoker_become(void)
{
    struct file_owner user = invoker_identity();
    if (user.uid == geteuid())
        return true;

    const struct passwd *account = getpwuid(user.uid);
    if (account) {
        setenv("HOME", account->pw_dir, true);
        setenv("USER", account->pw_name, true);
        setenv("LOGNAME", account->pw_name, true);
    }
    int status = account ? initgroups(account->pw_name, user.gid) : setgroups(0, NULL);
    return status == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0;
}
