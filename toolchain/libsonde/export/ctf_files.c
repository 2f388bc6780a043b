/* Puts a CTF trace's two files in a folder, or in a tar archive. */
#include "export/ctf.h"

#include "export/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TAR_BLOCK_SIZE = 512,
    TAR_MODE_AT = 100,
    TAR_SIZE_AT = 124,
    TAR_SIZE_DIGITS = 12,
    TAR_CHECKSUM_AT = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_TYPE_AT = 156,
    TAR_MAGIC_AT = 257,
};

static void put_tar_header(struct sonde_output *archive, const char *name, uint64_t size)
{
    char header[TAR_BLOCK_SIZE] = {0};
    snprintf(header, TAR_MODE_AT, "%s", name);
    snprintf(header + TAR_MODE_AT, 8, "0000644");
    /* All twelve digits, with no NUL, reach 64 GiB. */
    snprintf(header + TAR_SIZE_AT, TAR_CHECKSUM_AT - TAR_SIZE_AT, "%0*llo", TAR_SIZE_DIGITS,
             (unsigned long long)size);
    memset(header + TAR_CHECKSUM_AT, ' ', TAR_CHECKSUM_SIZE);
    header[TAR_TYPE_AT] = '0';
    memcpy(header + TAR_MAGIC_AT, "ustar\00000", 8);
    unsigned checksum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        checksum += (unsigned char)header[i];
    snprintf(header + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE, "%06o", checksum);
    sonde_put_bytes(archive, header, sizeof header);
}

static void pad_to_block(struct sonde_output *archive)
{
    sonde_put_zeros(archive, -sonde_output_size(archive) % TAR_BLOCK_SIZE);
}

bool sonde_export_ctf(const struct sonde_export *export, struct sonde_output *output,
                      struct sonde_error *error)
{
    struct sonde_output metadata, stream;
    if (!sonde_output_to_scratch(&stream, error))
        return false;
    sonde_output_to_memory(&metadata);
    sonde_ctf_write(export, &metadata, &stream);

    put_tar_header(output, "trace/metadata", metadata.buffer.count);
    sonde_put_bytes(output, metadata.buffer.items, metadata.buffer.count);
    sonde_output_discard(&metadata);
    pad_to_block(output);
    put_tar_header(output, "trace/stream", sonde_output_size(&stream));
    if (!sonde_drain_scratch(&stream, output, error))
        return false;
    pad_to_block(output);
    sonde_put_zeros(output, 2 * TAR_BLOCK_SIZE);
    return true;
}

static bool open_within(struct sonde_output *output, const char *folder, const char *name,
                        struct sonde_error *error)
{
    char *path = sonde_format("%s/%s", folder, name);
    bool is_open = sonde_output_open(output, path, error);
    free(path);
    return is_open;
}

/* Neither file takes an old one's place unless both are whole. */
static bool close_both(struct sonde_output *metadata, struct sonde_output *stream,
                       struct sonde_error *error)
{
    sonde_output_flush(metadata);
    if (metadata->failure)
        return sonde_output_close(metadata, error);
    return sonde_output_close(stream, error) && sonde_output_close(metadata, error);
}

bool sonde_export_ctf_folder(const struct sonde_export *export, const char *path,
                             struct sonde_error *error)
{
    bool is_new = mkdir(path, 0777) == 0;
    if (!is_new && errno != EEXIST)
        return sonde_fail_errno(error, "cannot make the folder %s", path);
    struct sonde_output metadata, stream;
    sonde_output_to_memory(&stream);
    bool is_written = open_within(&metadata, path, "metadata", error) &&
                      open_within(&stream, path, "stream", error);
    if (is_written) {
        sonde_ctf_write(export, &metadata, &stream);
        is_written =
            !sonde_profile_failed(export->profile, error) && close_both(&metadata, &stream, error);
    }
    sonde_output_discard(&metadata);
    sonde_output_discard(&stream);
    if (!is_written && is_new)
        rmdir(path);
    return is_written;
}
