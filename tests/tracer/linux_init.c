/* Process 1 for Debian's Linux. It writes /proc/kallsyms to the debug port if it is asked to, and
 * otherwise forks FORKS times. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEBUG_PORT = 0xe9
};

static void write_symbols(void)
{
    static char bytes[65536];
    mkdir("/proc", 0555);
    mount("proc", "/proc", "proc", 0, NULL);
    ioperm(DEBUG_PORT, 1, 1);
    int file = open("/proc/kallsyms", O_RDONLY);
    for (ssize_t size; (size = read(file, bytes, sizeof bytes)) > 0;)
        outsb(DEBUG_PORT, bytes, (unsigned long)size);
}

static __attribute__((noinline)) void fork_and_wait(void)
{
    if (syscall(SYS_fork) == 0)
        _exit(0);
    wait(NULL);
}

int main(void)
{
    const char *forks = getenv("FORKS");
    if (!forks)
        write_symbols();
    for (long i = forks ? strtol(forks, NULL, 10) : 0; i > 0; i--)
        fork_and_wait();
    return reboot(RB_POWER_OFF);
}
