/* Runs a program, feeds it and collects what it writes. */
#include "base/program.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_OUTPUT_LIMIT = 1 << 30,
    DEFAULT_TIMEOUT_SECONDS = 300,
    PIECE_SIZE = 64 * 1024
};

extern char **environ;

/* Ours, but in the C locale: what these programs say is parsed. */
static char **child_environment(void)
{
    static char locale[] = "LC_ALL=C";
    SONDE_ARRAY(char *) variables = {0};
    SONDE_APPEND(variables, locale);
    for (char **variable = environ; variable && *variable; variable++)
        if (!sonde_starts_with(*variable, "LC_ALL="))
            SONDE_APPEND(variables, *variable);
    SONDE_APPEND(variables, NULL);
    return variables.items;
}

static bool spawn(const struct sonde_program *program, const int streams[3], pid_t *child,
                  struct sonde_error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    const char *name = program->arguments[0];
    char **environment = child_environment();
    int failure =
        posix_spawnp(child, name, &actions, NULL, (char *const *)program->arguments, environment);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOENT)
        return sonde_fail(error, "%s is not installed, or not on PATH", name);
    return !failure || sonde_fail(error, "cannot run %s: %s", name, strerror(failure));
}

static bool deliver(const struct sonde_program *program, const uint8_t *bytes, size_t size,
                    struct sonde_error *error)
{
    if (!program->output)
        return !program->receive || program->receive(program->context, bytes, size, error);
    size_t limit = program->output_limit ? program->output_limit : DEFAULT_OUTPUT_LIMIT;
    if (program->output->count + size > limit)
        return sonde_fail(error, "%s wrote more than %zu bytes", program->arguments[0], limit);
    sonde_buffer_append(program->output, bytes, size);
    return true;
}

static bool collect(const struct sonde_program *program, int from, struct sonde_error *error)
{
    int seconds =
        program->timeout_seconds ? (int)program->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
    uint8_t piece[PIECE_SIZE];
    for (;;) {
        int ready = poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, seconds * 1000);
        if (ready == 0)
            return sonde_fail(error, "%s gave no answer in %d s", program->arguments[0], seconds);
        ssize_t size = ready < 0 ? -1 : read(from, piece, sizeof piece);
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return sonde_fail_errno(error, "cannot read from %s", program->arguments[0]);
        if (size > 0 && !deliver(program, piece, (size_t)size, error))
            return false;
    }
}

static bool explain_failure(const char *name, int messages, struct sonde_error *error)
{
    char text[256] = "";
    ssize_t size = pread(messages, text, sizeof text - 1, 0);
    char *line = text + strspn(text, "\n");
    line[strcspn(line, "\n")] = '\0';
    return sonde_fail(error, "%s failed%s%s", name, size > 0 ? ": " : "", line);
}

static bool run_with(const struct sonde_program *program, int input, int messages,
                     struct sonde_error *error)
{
    int ends[2];
    if (pipe(ends) != 0)
        return sonde_fail_errno(error, "cannot run %s", program->arguments[0]);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t child;
    bool started = spawn(program, (int[]){input, ends[1], messages}, &child, error);
    close(ends[1]);
    bool collected = started && collect(program, ends[0], error);
    close(ends[0]);
    if (!started)
        return false;
    if (!collected)
        kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return collected && (status == 0 || explain_failure(program->arguments[0], messages, error));
}

/* Input and messages go through files, which unlike pipes can neither fill up nor raise SIGPIPE. */
static int stage_input(const struct sonde_program *program, struct sonde_error *error)
{
    int input = sonde_open_scratch(error);
    if (input < 0)
        return -1;
    if (sonde_write_all(input, program->input, program->input_size) &&
        lseek(input, 0, SEEK_SET) == 0)
        return input;
    sonde_fail_errno(error, "cannot write a temporary file");
    close(input);
    return -1;
}

bool sonde_run_program(const struct sonde_program *program, struct sonde_error *error)
{
    int messages = sonde_open_scratch(error);
    if (messages < 0)
        return false;
    int input = program->input_file ? *program->input_file : stage_input(program, error);
    bool succeeded = input >= 0 && run_with(program, input, messages, error);
    if (input >= 0 && !program->input_file)
        close(input);
    close(messages);
    return succeeded;
}

char *sonde_find_program(const char *name)
{
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        int length = (int)strcspn(folders, ":");
        char *path = sonde_format("%.*s/%s", length, folders, name);
        struct stat status;
        if (length && stat(path, &status) == 0 && S_ISREG(status.st_mode) && !access(path, X_OK))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}
