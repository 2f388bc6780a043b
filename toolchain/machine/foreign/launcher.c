/* Makes the shims, runs the user's command, and receives its request for QEMU. */
#include "machine/foreign/launcher.h"

#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "machine/foreign/command_line.h"
#include "machine/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    /* A script may put QEMU in the background, and end before that has begun. */
    LATE_START_MS = 500,
    BRIEF_ENDING_MS = 3000,
    ENDING_POLL_MS = 2,
    LOOKS_PER_SEARCH = 10,
};

static bool add_link(const struct launcher *launcher, const char *name, const char *suffix,
                     const char *target)
{
    char *path = sonde_format("%s/%s%s", launcher->folder, name, suffix);
    bool is_there = symlink(target, path) == 0 || access(path, F_OK) == 0;
    free(path);
    return is_there;
}

/* Only for those that are installed, since a Makefile may choose by which it finds. */
static void add_shims_for_path(const struct launcher *launcher, const char *path, const char *sonde)
{
    while (*path) {
        size_t length = strcspn(path, ":");
        char *name = sonde_duplicate(path, length);
        DIR *folder = opendir(name);
        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            if (is_qemu_program(entry->d_name))
                add_link(launcher, entry->d_name, "", sonde);
        if (folder)
            closedir(folder);
        free(name);
        path += length + (path[length] == ':');
    }
}

/* A word such as /opt/qemu/bin/qemu-system-arm, or QEMU=/opt/..., is made to name a shim. */
static void add_word(struct launcher *launcher, const char *word, const char *sonde)
{
    const char *equals = strchr(word, '='), *path = equals ? equals + 1 : word;
    const char *name = sonde_base_name(path);
    char *real = name != path && is_qemu_program(name) ? realpath(path, NULL) : NULL;
    bool is_replaced = real && add_link(launcher, name, LAUNCHER_REAL_SUFFIX, real) &&
                       add_link(launcher, name, "", sonde);
    SONDE_APPEND(launcher->command.arguments,
                 is_replaced
                     ? sonde_format("%.*s%s/%s", (int)(path - word), word, launcher->folder, name)
                     : sonde_duplicate(word, strlen(word)));
    free(real);
}

static char *find_sonde(const char *name, struct sonde_error *error)
{
    char *found = strchr(name, '/') ? NULL : sonde_find_program(name);
    char *path = realpath(found ? found : name, NULL);
    if (!path)
        sonde_fail_errno(error, "cannot find %s itself", name);
    free(found);
    return path;
}

static bool start_command(struct launcher *launcher, const char *own_name, char **words,
                          struct sonde_error *error)
{
    struct emulator *command = &launcher->command;
    if (!(launcher->folder = host_make_folder(error)))
        return false;
    char *socket_path = sonde_format("%s/" LAUNCHER_SOCKET, launcher->folder);
    launcher->shim = -1;
    launcher->listener = host_listen(socket_path, error);
    free(socket_path);
    char *sonde = launcher->listener < 0 ? NULL : find_sonde(own_name, error);
    if (!sonde)
        return false;
    const char *path = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
    add_shims_for_path(launcher, path, sonde);
    for (; *words; words++)
        add_word(launcher, *words, sonde);
    free(sonde);
    for (char **variable = environ; *variable; variable++)
        if (!sonde_starts_with(*variable, "PATH="))
            SONDE_APPEND(command->environment, sonde_duplicate(*variable, strlen(*variable)));
    SONDE_APPEND(command->environment, sonde_format("PATH=%s:%s", launcher->folder, path));
    return emulator_start(command, launcher->descriptors, error);
}

/* A request is its size, the number of arguments, and then those and the environment as strings. */
static bool receive_request(struct launcher *launcher, struct emulator *emulator,
                            struct sonde_error *error)
{
    struct sonde_buffer text = {0};
    uint32_t sizes[2];
    bool is_whole = host_receive_descriptors(launcher->shim, sizes, sizeof sizes,
                                             launcher->descriptors, LAUNCHER_DESCRIPTORS);
    while (is_whole && text.count < sizes[0])
        is_whole = host_receive(launcher->shim, &text, NULL);
    const char *word = sonde_buffer_text(&text), *end = word + text.count;
    for (size_t i = 0; is_whole && word < end; i++, word += strlen(word) + 1) {
        if (i < sizes[1])
            emulator_add(emulator, word, NULL);
        else
            SONDE_APPEND(emulator->environment, sonde_duplicate(word, strlen(word)));
    }
    sonde_buffer_free(&text);
    emulator->folder = &launcher->descriptors[LAUNCHER_FOLDER];
    return (is_whole && emulator->arguments.count > 0) ||
           sonde_fail(error, "the command's QEMU was killed as it started");
}

static int exit_status(const struct emulator *command)
{
    int status = command->wait_status;
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}

static bool await_request(struct launcher *launcher, struct outcome *outcome,
                          struct sonde_error *error)
{
    struct emulator *command = &launcher->command;
    const char *name = command->arguments.items[0];
    pid_t session = command->pid;
    for (unsigned looks = 1; !host_is_readable(launcher->listener, POLL_INTERVAL_MS); looks++) {
        if (outcome_check(outcome))
            return sonde_fail(error, "%s had started no QEMU by then", name);
        if (looks % LOOKS_PER_SEARCH == 0 && host_session_runs_guest(session))
            return sonde_fail(error,
                              "%s started QEMU by a path of its own, out of sonde's reach; have it "
                              "take qemu-system-CPU from PATH, or put the QEMU command after --",
                              name);
        if (emulator_has_ended(command) && !host_is_readable(launcher->listener, LATE_START_MS))
            return sonde_fail(error,
                              "%s ended with status %d and started no QEMU; it must run "
                              "qemu-system-CPU from PATH",
                              name, exit_status(command));
    }
    launcher->shim = host_accept(launcher->listener);
    return launcher->shim >= 0 || sonde_fail_errno(error, "cannot reach the command's QEMU");
}

bool launcher_start(struct launcher *launcher, const char *own_name, char **command,
                    struct emulator *emulator, struct outcome *outcome)
{
    struct sonde_error error;
    *launcher = (struct launcher){.descriptors = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, -1}};
    if (is_qemu_program(sonde_base_name(command[0]))) {
        for (; *command; command++)
            emulator_add(emulator, *command, NULL);
        return true;
    }
    if (start_command(launcher, own_name, command, &error) &&
        await_request(launcher, outcome, &error) && receive_request(launcher, emulator, &error))
        return true;
    outcome_fail(outcome, &error);
    return false;
}

static bool refuse_second_qemu(struct launcher *launcher, int patience_ms, struct outcome *outcome)
{
    if (!host_is_readable(launcher->listener, patience_ms))
        return false;
    int shim = host_accept(launcher->listener);
    host_close(&shim);
    outcome_revise(outcome, SONDE_ENDING_FAILURE, STATUS_SONDE_FAILED,
                   "the command started a second QEMU");
    outcome->say("%s started a second QEMU, and a recording is of one; give a command that starts "
                 "only the one to record",
                 launcher->command.arguments.items[0]);
    return true;
}

void launcher_check(struct launcher *launcher, struct outcome *outcome)
{
    if (!launcher->folder || refuse_second_qemu(launcher, 0, outcome))
        return;
    /* A shim says nothing after its request, so this is its end. */
    if (launcher->shim >= 0 && host_is_readable(launcher->shim, 0)) {
        host_close(&launcher->shim);
        outcome->say("the command has ended its QEMU");
        outcome_decide_as(outcome, SONDE_ENDING_STOPPED, 0, NULL);
    }
}

/* A command such as `qemu-system-arm ... | tee log` waits for these to close. */
static void close_descriptors(struct launcher *launcher)
{
    for (size_t i = 0; i < LAUNCHER_DESCRIPTORS; i++)
        if (launcher->descriptors[i] > STDERR_FILENO)
            host_close(&launcher->descriptors[i]);
}

int launcher_finish(struct launcher *launcher, int status, bool is_brief, struct outcome *outcome)
{
    if (!launcher->folder || launcher->listener < 0 || launcher->descriptors[LAUNCHER_FOLDER] < 0)
        return status;
    close_descriptors(launcher);
    if (launcher->shim >= 0)
        sonde_write_all(launcher->shim, &(uint8_t){status}, 1);
    uint64_t deadline = is_brief ? host_time_ns() + BRIEF_ENDING_MS * NS_PER_MS : outcome->deadline;
    while (!emulator_has_ended(&launcher->command)) {
        if (refuse_second_qemu(launcher, ENDING_POLL_MS, outcome))
            return STATUS_SONDE_FAILED;
        if ((is_brief ? host_signal_repeated() : host_signal()) ||
            (deadline && host_time_ns() > deadline))
            return status;
    }
    return exit_status(&launcher->command);
}

void launcher_close(struct launcher *launcher)
{
    if (!launcher->folder)
        return;
    emulator_end(&launcher->command);
    close_descriptors(launcher);
    host_close(&launcher->shim);
    host_close(&launcher->listener);
    DIR *folder = opendir(launcher->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(launcher->folder);
    free(launcher->folder);
    launcher->folder = NULL;
}
