/* Reads a finished capture, and saves it in the form that its name asks for. */
#include "machine/capture.h"

#include "base/file.h"
#include "machine/system.h"
#include "model/model.h"

#include <sys/stat.h>

struct sonde_profile *capture_read(struct capture *capture,
                                   const struct sonde_open_options *options,
                                   struct sonde_error *error)
{
    if (capture->size == 0) {
        sonde_fail(error, "nothing was recorded");
        return NULL;
    }
    if (capture->is_regular)
        host_hold_signals(true);
    char *path = sonde_format("/dev/fd/%d", capture->file);
    struct sonde_profile *profile = sonde_profile_open(path, options, error);
    free(path);
    return profile;
}

static bool save_as_json(const char *path, struct sonde_profile *profile, struct sonde_error *error)
{
    struct sonde_output output;
    if (!sonde_output_open(&output, path, error))
        return false;
    if (sonde_profile_write_dump(profile, SONDE_EVERY_TYPE, &output, error))
        return sonde_output_close(&output, error);
    sonde_output_discard(&output);
    return false;
}

static bool save_as_it_is(const struct capture *capture, struct sonde_error *error)
{
    struct sonde_output output;
    struct sonde_file chunks;
    if (!sonde_file_map_descriptor(&chunks, capture->file, error))
        return false;
    bool opened = sonde_output_open(&output, capture->path, error);
    for (size_t at = 0; opened && at < chunks.size; at += SONDE_MAX_CHUNK_SIZE)
        sonde_put_bytes(&output, chunks.bytes + at,
                        SONDE_MIN(chunks.size - at, SONDE_MAX_CHUNK_SIZE));
    sonde_file_unmap(&chunks);
    return opened && sonde_output_close(&output, error);
}

/* Another sonde, or a file from the guest, may have taken the name meanwhile. */
static bool is_in_its_place(const struct capture *capture)
{
    struct stat own, named;
    return fstat(capture->file, &own) == 0 && stat(capture->path, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool capture_save(struct capture *capture, struct sonde_profile *profile, struct sonde_error *error)
{
    if (is_in_its_place(capture))
        return true;
    if (!capture->becomes_json)
        return save_as_it_is(capture, error);
    if (save_as_json(capture->path, profile, error))
        return true;
    /* The binary form is far smaller, and may fit where the JSON did not. */
    if (capture->is_new_file && save_as_it_is(capture, NULL))
        sonde_fail_within(error, "saved the binary form in place of JSON");
    return false;
}
