/* The file that a recording goes to. */
#include "profile.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A recording holds addresses and pieces of memory, which are for its owner alone. */
enum {
    OWNER_ONLY = 0600
};

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

static struct output output_for(const char *path, int fd)
{
    if (fd < 0)
        fail("cannot write %s: %s", path, strerror(errno));
    bool is_json = request.format == FORMAT_BY_NAME ? !ends_with(path, ".sonde")
                                                    : request.format == FORMAT_JSON;
    /* What a ring overwrote can be counted only by decoding, and -d may meet one. */
    bool may_be_ring = request.options.mode == SONDE_RING || request.actions == DISABLE;
    return (struct output){path, fd, is_json,
                           .keeps_chunks = is_json || request.prints_counters ||
                                           (may_be_ring && !request.quiet)};
}

struct output open_output(const char *path)
{
    return output_for(path, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, OWNER_ONLY));
}

/* NAME_PID.profile; where that exists, NAME_PID.1.profile and so on. */
struct output open_default_output(const char *program, pid_t pid)
{
    static char path[PATH_MAX];
    const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
    const char *extension = request.format == FORMAT_SONDE ? "sonde" : "profile";
    snprintf(path, sizeof path, "%s_%d.%s", name, pid, extension);
    for (int attempt = 1;; attempt++) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
        if (fd >= 0 || errno != EEXIST)
            return output_for(path, fd);
        snprintf(path, sizeof path, "%s_%d.%d.%s", name, pid, attempt, extension);
    }
}

bool write_all(const struct output *output, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(output->fd, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += written;
        } else if (errno != EINTR) {
            warn("cannot write %s", output->path);
            return false;
        }
    }
    return true;
}

static bool keep(struct output *output, const void *chunks, size_t size)
{
    if (output->size + size > output->capacity) {
        size_t capacity = 2 * (output->size + size);
        uint8_t *grown = realloc(output->chunks, capacity);
        if (!grown) {
            warnx("out of memory; a .sonde file is written as it comes, and needs none");
            return false;
        }
        output->chunks = grown;
        output->capacity = capacity;
    }
    memcpy(output->chunks + output->size, chunks, size);
    output->size += size;
    return true;
}

bool add_chunks(struct output *output, const void *chunks, size_t size)
{
    return (!output->keeps_chunks || keep(output, chunks, size)) &&
           (output->is_json || write_all(output, chunks, size));
}

static const char *advice(struct totals totals)
{
    if (!totals.lost || request.options.mode == SONDE_RING)
        return "";
    return " (the buffer was full: try a larger --buffer)";
}

/* The totals are the kernel's, and serve unless the chunks are decoded. */
bool finish_output(struct output *output, struct totals totals)
{
    if (output->keeps_chunks && !decode_chunks(output, &totals))
        return false;
    if (close(output->fd) < 0) {
        warn("cannot write %s", output->path);
        return false;
    }
    if (!request.quiet)
        warnx("wrote %s: %" PRIu64 " events, %" PRIu64 " lost%s", output->path, totals.recorded,
              totals.lost, advice(totals));
    return true;
}
