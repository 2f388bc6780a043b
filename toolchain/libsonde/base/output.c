/* Opens, flushes and closes outputs, replacing files only when they are whole. */
#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 128 * 1024,
    NAME_ATTEMPTS = 100
};

/* A file being written, which will be renamed to `target`. */
struct sonde_temporary {
    struct sonde_temporary *volatile next;
    char *path, *target;
};

static _Thread_local struct sonde_temporary *volatile unfinished;

void sonde_output_to_descriptor(struct sonde_output *output, int descriptor)
{
    *output = (struct sonde_output){.descriptor = descriptor};
}

void sonde_output_to_memory(struct sonde_output *output)
{
    sonde_output_to_descriptor(output, -1);
}

static void forget_temporary(struct sonde_temporary *temporary)
{
    struct sonde_temporary *volatile *link = &unfinished;
    while (*link && *link != temporary)
        link = &(*link)->next;
    if (*link)
        *link = temporary->next;
    free(temporary->path);
    free(temporary->target);
    free(temporary);
}

static void create_temporary(struct sonde_output *output, const struct stat *old)
{
    /* A symbolic link keeps pointing at the file. */
    char *target = old ? realpath(output->path, NULL) : NULL;
    if (!target)
        target = sonde_format("%s", output->path);
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash - target) + 1 : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *path =
            sonde_format("%.*s.sonde-%ld-%d.tmp", folder_length, target, (long)getpid(), attempt);
        output->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        output->failure = output->descriptor < 0 ? errno : 0;
        if (output->descriptor >= 0) {
            if (old)
                fchmod(output->descriptor, old->st_mode & 0777);
            output->temporary = sonde_allocate(1, sizeof *output->temporary);
            *output->temporary = (struct sonde_temporary){unfinished, path, target};
            unfinished = output->temporary;
            return;
        }
        free(path);
        if (output->failure != EEXIST)
            break;
    }
    free(target);
}

static bool is_standard_output(const struct stat *file)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == file->st_dev &&
           standard.st_ino == file->st_ino;
}

bool sonde_output_open(struct sonde_output *output, const char *path, struct sonde_error *error)
{
    sonde_output_to_descriptor(output, STDOUT_FILENO);
    if (!path || strcmp(path, "-") == 0)
        return true;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && is_standard_output(&old))
        return true;
    output->path = sonde_format("%s", path);
    if (exists && !S_ISREG(old.st_mode)) {
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        output->failure = output->descriptor < 0 ? errno : 0;
    } else if (exists && access(path, W_OK) != 0) {
        output->failure = errno;
    } else {
        create_temporary(output, exists ? &old : NULL);
    }
    output->owns_descriptor = !output->failure;
    return output->owns_descriptor || sonde_output_close(output, error);
}

void sonde_output_flush(struct sonde_output *output)
{
    if (output->descriptor < 0)
        return;
    if (!output->failure &&
        !sonde_write_all(output->descriptor, output->buffer.items, output->buffer.count))
        output->failure = errno;
    output->flushed += output->buffer.count;
    output->buffer.count = 0;
}

void sonde_output_make_room(struct sonde_output *output, size_t size)
{
    sonde_output_flush(output);
    size_t wanted = output->buffer.count + size + 1;
    if (output->descriptor >= 0)
        wanted = SONDE_MAX(wanted, BUFFER_SIZE);
    SONDE_RESERVE(output->buffer, wanted);
}

bool sonde_output_close(struct sonde_output *output, struct sonde_error *error)
{
    sonde_output_flush(output);
    if (output->owns_descriptor && close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    output->owns_descriptor = false;
    if (output->temporary && !output->failure) {
        if (rename(output->temporary->path, output->temporary->target) == 0) {
            forget_temporary(output->temporary);
            output->temporary = NULL;
        } else {
            output->failure = errno;
        }
    }
    bool written = !output->failure || output->failure == EPIPE;
    if (!written)
        sonde_fail(error, "cannot write %s: %s", output->path ? output->path : "the output",
                   strerror(output->failure));
    sonde_output_discard(output);
    return written;
}

void sonde_output_discard(struct sonde_output *output)
{
    if (output->owns_descriptor)
        close(output->descriptor);
    if (output->temporary) {
        unlink(output->temporary->path);
        forget_temporary(output->temporary);
    }
    free(output->path);
    sonde_buffer_free(&output->buffer);
    sonde_output_to_memory(output);
}

void sonde_remove_unfinished_outputs(void)
{
    for (struct sonde_temporary *temporary = unfinished; temporary; temporary = temporary->next)
        unlink(temporary->path);
}
