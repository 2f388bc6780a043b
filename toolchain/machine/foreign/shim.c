/* Stands in for QEMU in the user's command, while the sonde that waits runs the real one. */
#include "machine/foreign/launcher.h"

#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "machine/foreign/command_line.h"
#include "machine/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

extern char **environ;

/* Takes the folder off PATH, wherever the command has moved it to. */
static void leave_path(const char *folder)
{
    struct sonde_buffer kept = {0};
    for (const char *path = getenv("PATH"); path && *path;) {
        size_t length = strcspn(path, ":"), whole = length + (path[length] == ':');
        if (length != strlen(folder) || !sonde_starts_with(path, folder))
            sonde_buffer_append(&kept, path, whole);
        path += whole;
    }
    kept.count -= kept.count > 0 && kept.items[kept.count - 1] == ':';
    setenv("PATH", sonde_buffer_text(&kept), true);
    sonde_buffer_free(&kept);
}

static uint32_t add_words(struct sonde_buffer *text, char **words)
{
    uint32_t count = 0;
    for (; words[count]; count++)
        sonde_buffer_append(text, words[count], strlen(words[count]) + 1);
    return count;
}

static int stand_in(int sonde, char **arguments)
{
    struct sonde_buffer text = {0};
    uint32_t count = add_words(&text, arguments);
    add_words(&text, environ);
    host_fill_standard_streams();
    const int descriptors[LAUNCHER_DESCRIPTORS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
                                                   open(".", O_RDONLY)};
    const uint32_t sizes[] = {text.count, count};
    uint8_t status;
    bool is_answered =
        host_send_descriptors(sonde, sizes, sizeof sizes, descriptors, LAUNCHER_DESCRIPTORS) &&
        sonde_write_all(sonde, text.items, text.count) && read(sonde, &status, 1) == 1;
    sonde_buffer_free(&text);
    return is_answered ? status : STATUS_SONDE_FAILED;
}

static int run_in_folder(const char *folder, const char *name, char **arguments)
{
    struct sonde_error error;
    leave_path(folder);
    char *link = sonde_format("%s/%s" LAUNCHER_REAL_SUFFIX, folder, name);
    char *socket_path = sonde_format("%s/" LAUNCHER_SOCKET, folder);
    char *real = realpath(link, NULL);
    int status = -1, sonde;
    arguments[0] = real = real ? real : sonde_find_program(name);
    if (!real) {
        sonde_fail(&error, "%s is not on PATH", name);
    } else if (command_line_only_asks(arguments)) {
        execv(real, arguments);
        sonde_fail_errno(&error, "cannot run %s", real);
    } else if ((sonde = host_connect(socket_path, &error)) >= 0) {
        status = stand_in(sonde, arguments);
    }
    if (status < 0)
        fprintf(stderr, "sonde: %s\n", error.message);
    free(real);
    free(socket_path);
    free(link);
    return status < 0 ? STATUS_SONDE_FAILED : status;
}

int shim_main(char **arguments)
{
    char *path = strchr(arguments[0], '/') ? sonde_format("%s", arguments[0])
                                           : sonde_find_program(arguments[0]);
    if (!path)
        return STATUS_SONDE_FAILED;
    char *slash = strrchr(path, '/');
    *slash = '\0';
    int status = run_in_folder(path, slash + 1, arguments);
    free(path);
    return status;
}
