/* sh [-c COMMANDS | SCRIPT] [ARGUMENT]...: a small shell, without loops or functions. */
#include "shell.h"
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ctrl-C ends the running command and leaves the shell alive. */
static void on_interrupt(int number)
{
    (void)number;
    write(STDERR_FILENO, "\n", 1);
}

/* Moved out of reach of the script's own redirections. */
static int open_script(const char *path)
{
    int opened = open(path, O_RDONLY);
    if (opened < 0)
        err(STATUS_NOT_FOUND, "%s", path);
    int fd = fcntl(opened, F_DUPFD_CLOEXEC, REDIRECTABLE_FDS);
    close(opened);
    return fd;
}

int main(int argc, char **argv)
{
    struct input input = {.fd = STDIN_FILENO};
    char *only_name[] = {argv[0], NULL};
    shell_pid = getpid();
    parameters = only_name;

    if (argc > 2 && strcmp(argv[1], "-c") == 0) {
        /* glibc's system() and popen() put "--" before the commands. */
        char **rest = argv + 2 + (argc > 3 && strcmp(argv[2], "--") == 0);
        input.text = rest[0];
        if (rest[1])
            parameters = rest + 1;
    } else if (argc > 1 && strcmp(argv[1], "-i") != 0) {
        if (argv[1][0] == '-')
            errx(STATUS_MISUSE, "usage: sh [-i | -c COMMANDS | SCRIPT] [ARGUMENT]...");
        input.fd = open_script(argv[1]);
        parameters = argv + 1;
    } else if (argc > 1 || isatty(STDIN_FILENO)) {
        interactive = true;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    }
    exit(run_input(&input));
}
