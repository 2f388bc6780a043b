/* kill [-SIGNAL] PID...: sends a signal, by name or number. */
#include "number.h"
#include <signal.h>
#include <string.h>

static const char *const names[] = {
    [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGQUIT] = "QUIT", [SIGABRT] = "ABRT",
    [SIGKILL] = "KILL", [SIGUSR1] = "USR1", [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",
    [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM", [SIGTERM] = "TERM", [SIGCONT] = "CONT",
    [SIGSTOP] = "STOP",
};

static int signal_number(const char *text)
{
    const char *name = strncmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (size_t number = 0; number < sizeof names / sizeof *names; number++)
        if (names[number] && strcmp(names[number], name) == 0)
            return (int)number;
    return number_argument(text, 10, 0, "a signal");
}

int main(int argc, char **argv)
{
    int first = 1, number = SIGTERM, status = 0;
    if (argc > 1 && argv[1][0] == '-')
        number = signal_number(argv[first++] + 1);
    if (first == argc)
        errx(2, "usage: kill [-SIGNAL] PID...");
    for (int i = first; i < argc; i++) {
        if (kill(number_argument(argv[i], 10, 1, "a process ID"), number) < 0) {
            warn("%s", argv[i]);
            status = 1;
        }
    }
    return status;
}
