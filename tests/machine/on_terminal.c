/* on_terminal [AWAITED KEYS]... -- COMMAND...: runs a command on a new terminal, types each KEYS
 * once AWAITED has appeared there, and copies the screen to standard output. Its status is the
 * command's, or 99 if the command left the terminal's modes changed. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum {
    STATUS_FAILED = 99,
    STATUS_SIGNALLED = 128,
    TIME_LIMIT_SECONDS = 120,
};

static pid_t start(char **command, int master)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    setsid();
    int terminal = open(ptsname(master), O_RDWR);
    close(master);
    for (int i = 0; i <= STDERR_FILENO; i++)
        dup2(terminal, i);
    execvp(command[0], command);
    _exit(STATUS_FAILED);
}

static void converse(char **script, int master)
{
    static char screen[1 << 20];
    size_t size = 0;
    ssize_t got;
    for (char *unseen = screen;
         (got = read(master, screen + size, sizeof screen - 1 - size)) > 0;) {
        size += got;
        for (char *found; strcmp(*script, "--") != 0 && (found = strstr(unseen, *script));
             script += 2) {
            unseen = found + strlen(*script);
            if (write(master, script[1], strlen(script[1])) < 0)
                exit(STATUS_FAILED);
        }
    }
    fwrite(screen, 1, size, stdout);
}

int main(int argc, char **argv)
{
    int separator = 1, status;
    while (separator < argc && strcmp(argv[separator], "--") != 0)
        separator += 2;
    struct termios before, after;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (separator + 1 >= argc || grantpt(master) || unlockpt(master) || tcgetattr(master, &before))
        return STATUS_FAILED;
    alarm(TIME_LIMIT_SECONDS);
    pid_t child = start(argv + separator + 1, master);
    converse(argv + 1, master);
    if (waitpid(child, &status, 0) < 0 || tcgetattr(master, &after) ||
        before.c_lflag != after.c_lflag || before.c_iflag != after.c_iflag)
        return STATUS_FAILED;
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}
