/* An init that reports what it reads from the console, and the Ctrl-C that it gets. */
#include <signal.h>
#include <stdio.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

static void report_interrupt(int signal)
{
    (void)signal;
    static const char text[] = "interrupted\n";
    (void)!write(STDOUT_FILENO, text, sizeof text - 1);
}

int main(void)
{
    char line[100];
    signal(SIGINT, report_interrupt);
    dprintf(STDOUT_FILENO, "ready on %ld\n", sysconf(_SC_NPROCESSORS_ONLN));
    syscall(SYS_read, STDIN_FILENO, NULL, sizeof line); /* fails, and must use up nothing */
    for (ssize_t size; (size = read(STDIN_FILENO, line, sizeof line)) > 0;)
        dprintf(STDOUT_FILENO, "read [%.*s]\n", (int)size - 1, line);
    return reboot(RB_POWER_OFF);
}
