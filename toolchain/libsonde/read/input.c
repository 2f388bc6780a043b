/* Opens an input, and keeps it from filling memory. */
#include "read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 64 * 1024,
    RESIDENT_SIZE = 1 << 20
};

static bool copy_stream(int from, int to, struct sonde_error *error)
{
    uint8_t piece[PIECE_SIZE];
    for (uint64_t total = 0; total <= SONDE_LARGEST_INPUT;) {
        ssize_t size = read(from, piece, sizeof piece);
        if (size == 0)
            return true;
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return sonde_fail_errno(error, "cannot read it");
        if (!sonde_write_all(to, piece, (size_t)size))
            return sonde_fail_errno(error, "cannot copy it into a temporary file");
        total += (uint64_t)size;
    }
    return sonde_fail(error, "it is longer than the limit of %" PRIu64 " GiB",
                      SONDE_LARGEST_INPUT >> 30);
}

/* The input is read more than once, so what is not a whole file is copied into one. */
static int as_regular_file(int descriptor, bool is_standard_input, struct sonde_error *error)
{
    struct stat status;
    int file = -1;
    if (fstat(descriptor, &status) != 0) {
        sonde_fail_errno(error, "cannot read it");
    } else if (S_ISREG(status.st_mode) && status.st_size > 0 && !lseek(descriptor, 0, SEEK_CUR)) {
        return descriptor;
    } else if (S_ISDIR(status.st_mode)) {
        sonde_fail(error, "it is a folder");
    } else if (!is_standard_input && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) {
        sonde_fail(error, "it is a device; to read one, pipe it to standard input");
    } else if ((file = sonde_open_scratch(error)) >= 0 && !copy_stream(descriptor, file, error)) {
        close(file);
        file = -1;
    }
    close(descriptor);
    return file;
}

static uint64_t expansion_limit(int descriptor)
{
    uint64_t size = (uint64_t)lseek(descriptor, 0, SEEK_END);
    uint64_t limit = SONDE_MAX(size * SONDE_MOST_EXPANSION, SONDE_LEAST_EXPANSION_LIMIT);
    return SONDE_MIN(limit, SONDE_LARGEST_INPUT);
}

bool sonde_input_open(struct sonde_input *input, const char *path, struct sonde_error *error)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return sonde_fail(error, "%s", strerror(errno));
    if ((descriptor = as_regular_file(descriptor, is_standard_input, error)) < 0)
        return false;
    descriptor = sonde_expand(descriptor, expansion_limit(descriptor), &input->damage, error);
    return descriptor >= 0 && sonde_input_adopt(input, descriptor, error);
}

bool sonde_input_is_corrupt(const struct sonde_input *input)
{
    /* In the words of gzip, xz and zstd. Their exit status is the same for every fault. */
    static const char *const harmless[] = {"nexpected end", "premature end", "trailing garbage"};
    for (size_t i = 0; i < SONDE_COUNT(harmless); i++)
        if (strstr(input->damage.message, harmless[i]))
            return false;
    return *input->damage.message;
}

bool sonde_input_adopt(struct sonde_input *input, int descriptor, struct sonde_error *error)
{
    bool is_mapped = sonde_file_map_descriptor(&input->file, descriptor, error);
    input->bytes = input->file.bytes;
    input->size = input->file.size;
    input->descriptor = descriptor;
    if (input->file.size == 0)
        close(descriptor);
    return is_mapped;
}

void sonde_input_close(struct sonde_input *input)
{
    if (input->file.size > 0)
        close(input->descriptor);
    sonde_file_unmap(&input->file);
}

void sonde_input_progress(struct sonde_input *input, size_t position)
{
    if (input->file.size == 0 || position - input->released_at < RESIDENT_SIZE)
        return;
    input->released_at = position;
    /* Mapping it again in the same place is POSIX's only sure way to drop its pages. */
    (void)mmap((void *)input->file.bytes, input->file.size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
               input->descriptor, 0);
}

bool sonde_input_copy(const struct sonde_input *input, uint64_t offset, void *buffer, size_t size)
{
    if (input->file.size == 0)
        return memcpy(buffer, input->bytes + offset, size);
    return sonde_read_at(input->descriptor, (uint64_t)(input->bytes - input->file.bytes) + offset,
                         buffer, size);
}
