/* A stand-in for a disk that stops answering: fsync() waits while the file $STALL_FILE exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    const char *flag = getenv("STALL_FILE");

    while (flag && access(flag, F_OK) == 0)
        usleep(10000);
    return (int)syscall(SYS_fsync, fd);
}
