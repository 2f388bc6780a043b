/* The process whose end ends a recording: the command, or one that waits for the user's input. */
#include "profile.h"
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <profiling.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long an interrupted command has to end by itself. */
enum {
    GRACE_STEPS = 50,
    GRACE_STEP_MICROSECONDS = 10000
};

/* For the signal handlers. */
static pid_t child_pid, target_pid;
static volatile sig_atomic_t interrupted;

static bool is_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, X_OK) == 0;
}

/* Searched for first, so that a typing slip costs no file and no failed exec is recorded. */
const char *find_program(const char *name)
{
    static char path[PATH_MAX];
    if (strchr(name, '/')) {
        if (!is_runnable(name))
            err(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run %s", name);
        return name;
    }
    const char *folder = getenv("PATH");
    bool denied = false;
    if (!folder)
        folder = "/bin:/usr/bin";
    do {
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (is_runnable(path))
            return path;
        denied |= errno == EACCES;
        folder += length;
    } while (*folder++);
    if (denied)
        errx(STATUS_CANNOT_RUN, "cannot run %s: %s", name, strerror(EACCES));
    errx(STATUS_NOT_FOUND, "cannot run %s: not found on the PATH", name);
}

/* Returns in the parent at once, and in the child, with pid 0, when the gate opens. */
static struct child fork_behind_gate(void)
{
    int gate[2];
    pid_t pid = pipe(gate) < 0 ? -1 : fork();
    if (pid < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (pid > 0) {
        close(gate[0]);
        return (struct child){pid, gate[1]};
    }
    close(gate[1]);
    /* The gate closes without a byte if the parent gives up. */
    char byte;
    if (read(gate[0], &byte, 1) != 1)
        _exit(1);
    close(gate[0]);
    return (struct child){0};
}

struct child start_command(const char *path, char **command)
{
    struct child child = fork_behind_gate();
    if (child.pid == 0) {
        execv(path, command);
        err(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run %s", path);
    }
    return child;
}

static void do_nothing(int number)
{
    (void)number;
}

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_flags = flags};
    action.sa_handler = handler;
    sigaction(number, &action, NULL);
}

/* Returns at the end of a line or of the input, or on Ctrl-C. */
void wait_for_input(void)
{
    handle(SIGINT, do_nothing, 0);
    handle(SIGTERM, do_nothing, 0);
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
        continue;
}

struct child start_input_watcher(void)
{
    struct child child = fork_behind_gate();
    if (child.pid == 0) {
        wait_for_input();
        _exit(0);
    }
    return child;
}

void open_gate(const struct child *child)
{
    if (write(child->gate, "", 1) != 1)
        fail("the new process ended too soon");
    close(child->gate);
}

/* Disabling wakes the reader wherever the signal finds it, so no wake-up can be missed. */
static void stop_recording(int number)
{
    int error = errno;
    if (number != SIGCHLD) {
        interrupted = true;
        kill(child_pid, number);
    }
    profiling_disable(target_pid);
    errno = error;
}

void end_recording_on_signals(const struct child *child, pid_t target)
{
    child_pid = child->pid;
    target_pid = target;
    handle(SIGINT, stop_recording, 0);
    handle(SIGTERM, stop_recording, 0);
    handle(SIGHUP, stop_recording, 0);
    handle(SIGPIPE, SIG_IGN, 0);
    /* The command's own recording goes on until the last of its descendants has ended. */
    handle(SIGCHLD, target == child->pid ? SIG_DFL : stop_recording, SA_NOCLDSTOP);
}

/* Returns the status as a shell gives it. */
int wait_for_child(const struct child *child)
{
    int status;
    pid_t ended;
    for (int step = 0; (ended = waitpid(child->pid, &status, interrupted ? WNOHANG : 0)) <= 0;) {
        if (ended < 0 && errno != EINTR)
            fail("cannot wait for the command: %s", strerror(errno));
        if (step++ == GRACE_STEPS)
            kill(child->pid, SIGKILL);
        usleep(GRACE_STEP_MICROSECONDS);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (!request.quiet)
        warnx("%s ended by signal %d (%s)", request.command[0], WTERMSIG(status),
              strsignal(WTERMSIG(status)));
    return STATUS_SIGNAL + WTERMSIG(status);
}

void dismiss_child(const struct child *child)
{
    handle(SIGCHLD, SIG_DFL, 0);
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
}
