/* Starts and ends QEMU. */
#include "machine/emulator.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    LONGEST_VALUE = 4096,
    ENDING_PATIENCE_MS = 3000,
};

void emulator_add(struct emulator *emulator, ...)
{
    va_list words;
    va_start(words, emulator);
    for (const char *word; (word = va_arg(words, const char *));)
        SONDE_APPEND(emulator->arguments, sonde_duplicate(word, strlen(word)));
    va_end(words);
}

void emulator_option(struct emulator *emulator, const char *option, const char *format, ...)
{
    char value[LONGEST_VALUE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    emulator_add(emulator, option, value, NULL);
}

int emulator_lend(struct emulator *emulator, int descriptor)
{
    SONDE_APPEND(emulator->lent, descriptor);
    return descriptor;
}

bool is_qemu_option(const char *word, const char *option)
{
    return strcmp(word + (strncmp(word, "--", 2) == 0), option) == 0;
}

bool emulator_has_option(const struct emulator *emulator, const char *option)
{
    for (size_t i = 1; i < emulator->arguments.count; i++)
        if (is_qemu_option(emulator->arguments.items[i], option))
            return true;
    return false;
}

void emulator_count_instructions(struct emulator *emulator)
{
    static const char *const settings[][2] = {
        {"-icount", "shift=0,sleep=off"},
        {"-rtc", "base=2024-01-01T00:00:00,clock=vm"},
        {"-seed", "1"},
    };
    for (size_t i = 0; i < SONDE_COUNT(settings); i++)
        if (!emulator_has_option(emulator, settings[i][0]))
            emulator_add(emulator, settings[i][0], settings[i][1], NULL);
}

/* In a session of its own, Ctrl-C reaches sonde alone, which has work to do before QEMU ends. */
static void become_emulator(const struct emulator *emulator, const int streams[3], pid_t parent)
{
    host_die_with_parent();
    if (getppid() != parent)
        return;
    setsid();
    for (int i = 0; i < 3; i++)
        dup2(streams[i], i);
    for (size_t i = 0; i < emulator->lent.count; i++)
        fcntl(emulator->lent.items[i], F_SETFD, 0);
    if (emulator->folder && fchdir(*emulator->folder) != 0)
        return;
    if (emulator->environment.count > 0)
        environ = emulator->environment.items;
    execvp(emulator->arguments.items[0], emulator->arguments.items);
}

static bool explain_failure(const char *program, int cause, struct sonde_error *error)
{
    if (cause == ENOENT && sonde_starts_with(program, "qemu-"))
        return sonde_fail(error, "%s is not on PATH; install QEMU (on Debian, qemu-system)",
                          program);
    errno = cause;
    return sonde_fail_errno(error, "cannot run %s", program);
}

bool emulator_start(struct emulator *emulator, const int streams[3], struct sonde_error *error)
{
    int report[2], cause = 0;
    if (!host_pipe(report, error))
        return false;
    SONDE_APPEND(emulator->arguments, NULL);
    SONDE_APPEND(emulator->environment, NULL);
    emulator->environment.count--;
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        become_emulator(emulator, streams, parent);
        cause = errno;
        sonde_write_all(report[1], &cause, sizeof cause);
        _exit(EXIT_FAILURE);
    }
    emulator->arguments.count--;
    cause = errno;
    close(report[1]);
    bool started = child > 0 && read(report[0], &cause, sizeof cause) == 0;
    close(report[0]);
    emulator->pid = SONDE_MAX(child, 0);
    return started || explain_failure(emulator->arguments.items[0], cause, error);
}

static void reap(struct emulator *emulator, int flags)
{
    if (emulator->pid && waitpid(emulator->pid, &emulator->wait_status, flags) != 0)
        emulator->pid = 0;
}

bool emulator_has_ended(struct emulator *emulator)
{
    reap(emulator, WNOHANG);
    return emulator->pid == 0;
}

bool emulator_ended_well(const struct emulator *emulator, struct sonde_error *error)
{
    int status = emulator->wait_status;
    if (WIFSIGNALED(status))
        return sonde_fail(error, "QEMU was killed by signal %d (%s)", WTERMSIG(status),
                          strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == 0 ||
           sonde_fail(error, "QEMU exited with status %d", WEXITSTATUS(status));
}

int emulator_await_end(struct emulator *emulator, struct sonde_error *error)
{
    for (int waited_ms = 0; !emulator_has_ended(emulator); waited_ms++) {
        if (waited_ms == ENDING_PATIENCE_MS) {
            sonde_fail(error, "QEMU does not answer");
            return -1;
        }
        host_sleep_ns(NS_PER_MS);
    }
    emulator_ended_well(emulator, error);
    return WIFEXITED(emulator->wait_status) ? WEXITSTATUS(emulator->wait_status) : -1;
}

void emulator_kill(struct emulator *emulator)
{
    /* The whole group, since the command may be a script that runs QEMU. */
    if (emulator->pid)
        kill(-emulator->pid, SIGKILL);
    reap(emulator, 0);
}

void emulator_end(struct emulator *emulator)
{
    emulator_kill(emulator);
    for (size_t i = 0; i < emulator->arguments.count; i++)
        free(emulator->arguments.items[i]);
    free(emulator->arguments.items);
    for (size_t i = 0; i < emulator->environment.count; i++)
        free(emulator->environment.items[i]);
    free(emulator->environment.items);
    free(emulator->lent.items);
    *emulator = (struct emulator){0};
}
