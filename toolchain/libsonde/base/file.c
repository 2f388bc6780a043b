/* Opens, maps and expands files. */
#include "base/file.h"

#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct compressor {
    const char *program, *magic;
    size_t magic_size;
} compressors[] = {
    {"gzip", "\x1f\x8b\x08", 3},
    {"xz", "\xfd\x37\x7a\x58\x5a\x00", 6},
    {"zstd", "\x28\xb5\x2f\xfd", 4},
};

int sonde_open_regular(const char *path, uint64_t *size, struct sonde_error *error)
{
    /* Merely opening a device can act on it, so look first; then look again, in case of a swap. */
    struct stat status;
    int descriptor = -1;
    if (stat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) &&
         (descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0)) {
        sonde_fail_errno(error, "cannot open %s", path);
        return -1;
    }
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        if (descriptor >= 0)
            close(descriptor);
        sonde_fail(error, "%s is %s", path,
                   S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
        return -1;
    }
    if (size)
        *size = (uint64_t)status.st_size;
    return descriptor;
}

int sonde_open_scratch(struct sonde_error *error)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *path = sonde_format("%s/sonde-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        sonde_fail_errno(error, "cannot make a temporary file in %s", folder);
    } else {
        unlink(path);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    free(path);
    return descriptor;
}

bool sonde_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool sonde_read_at(int descriptor, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool sonde_file_map_descriptor(struct sonde_file *file, int descriptor, struct sonde_error *error)
{
    *file = (struct sonde_file){(const uint8_t *)"", 0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return sonde_fail_errno(error, "cannot read it");
    if (status.st_size == 0)
        return true;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return sonde_fail_errno(error, "cannot read it");
    *file = (struct sonde_file){bytes, (size_t)status.st_size};
    return true;
}

static bool map_and_close(struct sonde_file *file, int descriptor, const char *path,
                          struct sonde_error *error)
{
    bool mapped = descriptor >= 0 && sonde_file_map_descriptor(file, descriptor, error);
    if (descriptor >= 0)
        close(descriptor);
    return mapped || sonde_fail_within(error, "%s", path);
}

bool sonde_file_map(struct sonde_file *file, const char *path, struct sonde_error *error)
{
    *file = (struct sonde_file){0};
    int descriptor = sonde_open_regular(path, NULL, error);
    return descriptor >= 0 && map_and_close(file, descriptor, path, error);
}

bool sonde_file_map_expanded(struct sonde_file *file, const char *path, uint64_t limit,
                             struct sonde_error *error)
{
    *file = (struct sonde_file){0};
    int descriptor = sonde_open_regular(path, NULL, error);
    return descriptor >= 0 &&
           map_and_close(file, sonde_expand(descriptor, limit, NULL, error), path, error);
}

void sonde_file_unmap(struct sonde_file *file)
{
    if (file->size > 0)
        munmap((void *)file->bytes, file->size);
    *file = (struct sonde_file){0};
}

static const struct compressor *compressor_of(int descriptor)
{
    char start[6];
    if (!sonde_read_at(descriptor, 0, start, sizeof start))
        return NULL;
    for (size_t i = 0; i < SONDE_COUNT(compressors); i++)
        if (memcmp(start, compressors[i].magic, compressors[i].magic_size) == 0)
            return &compressors[i];
    return NULL;
}

struct expansion {
    int scratch;
    uint64_t size, limit;
    bool refused;
};

static bool keep_expanded(void *context, const uint8_t *bytes, size_t size,
                          struct sonde_error *error)
{
    struct expansion *expansion = context;
    expansion->size += size;
    expansion->refused = true;
    if (expansion->size > expansion->limit)
        return sonde_fail(error, "it expands to more than the limit of %" PRIu64 " MiB",
                          expansion->limit >> 20);
    if (!sonde_write_all(expansion->scratch, bytes, size))
        return sonde_fail_errno(error, "cannot expand it into a temporary file");
    expansion->refused = false;
    return true;
}

int sonde_expand(int descriptor, uint64_t limit, struct sonde_error *damage,
                 struct sonde_error *error)
{
    const struct compressor *compressor = compressor_of(descriptor);
    if (!compressor)
        return descriptor;
    struct expansion expansion = {.scratch = sonde_open_scratch(error), .limit = limit};
    struct sonde_program program = {
        .arguments = (const char *const[]){compressor->program, "-dc", NULL},
        .input_file = &descriptor,
        .receive = keep_expanded,
        .context = &expansion,
    };
    lseek(descriptor, 0, SEEK_SET);
    struct sonde_error cause;
    if (expansion.scratch >= 0 && !sonde_run_program(&program, &cause)) {
        if (damage && expansion.size > 0 && !expansion.refused) {
            *damage = cause;
        } else {
            sonde_fail(error, "%s", cause.message);
            close(expansion.scratch);
            expansion.scratch = -1;
        }
    }
    close(descriptor);
    return expansion.scratch;
}
