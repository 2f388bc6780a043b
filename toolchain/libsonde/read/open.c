/* Opens a profile: tells the input's format by its content, and hands it to the right reader. */
#include "model/hiding.h"
#include "model/import.h"
#include "model/sum.h"
#include "read/lines.h"
#include "read/readers.h"
#include "symbols/pack.h"

struct opening {
    struct sonde_profile *profile;
    const char *const *paths;
    size_t path_count; /* 0 for bytes in memory */
    struct sonde_input memory;
    struct sonde_open_options options;
    struct sonde_error *error;
    bool has_succeeded;
};

static bool starts_with(const struct sonde_input *input, const char *magic)
{
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}

static bool refuse_unknown(const struct sonde_input *input, struct sonde_error *error)
{
    if (*input->damage.message)
        return sonde_fail(error, "its compressed data is damaged: %s", input->damage.message);
    if (starts_with(input, "PERFILE2"))
        return sonde_fail(error, "it is a perf.data file; pipe `perf script` into sonde instead");
    if (starts_with(input, "\177ELF"))
        return sonde_fail(error, "it is an ELF file with no recording in it; "
                                 "programs and kernels go after --elf");
    return sonde_fail(error, "it is not a recording, nor a JSON dump, a serial log or RAM image "
                             "that holds one, folded stacks, perf script text, or a file of "
                             "speedscope, pprof or Chrome");
}

static enum sonde_reading import(struct sonde_profile *profile,
                                 const struct sonde_open_options *options, const char *text,
                                 size_t size, struct sonde_error *error)
{
    for (const struct sonde_importer *const *importer = sonde_importers; *importer; importer++) {
        if (!(*importer)->recognizes(text, size))
            continue;
        profile->facts.format = (*importer)->format;
        return (*importer)->read(profile, options, text, size, error) ? SONDE_READ_WELL
                                                                      : SONDE_READ_BADLY;
    }
    return SONDE_NOT_THIS_FORMAT;
}

static bool read_input(struct sonde_profile *profile, const struct sonde_open_options *options,
                       struct sonde_error *error)
{
    unsigned recording = options->recording;
    const struct sonde_input *input = &profile->input;
    if (input->size == 0)
        return sonde_fail(error, "it is empty, so it is not a recording");
    struct sonde_buffer converted = {0};
    const char *text = (const char *)input->bytes;
    size_t size = input->size;
    sonde_normalize_text(&text, &size, &converted);

    /* Only chunks have checksums, by which good bytes can be told from wrong ones. */
    bool is_trusted = !sonde_input_is_corrupt(input);
    if (!is_trusted)
        sonde_profile_warn(profile, "the compressed data is damaged: %s", input->damage.message);
    enum sonde_reading reading =
        is_trusted ? sonde_read_dump(profile, text, size, error) : SONDE_NOT_THIS_FORMAT;
    if (reading == SONDE_NOT_THIS_FORMAT)
        reading = sonde_read_chunks(profile, recording, error);
    if (reading == SONDE_NOT_THIS_FORMAT)
        reading = sonde_read_log(profile, text, size, recording, error);
    if (reading == SONDE_NOT_THIS_FORMAT && is_trusted)
        reading = import(profile, options, text, size, error);
    sonde_buffer_free(&converted);

    if (reading == SONDE_NOT_THIS_FORMAT)
        return refuse_unknown(input, error);
    if (reading == SONDE_READ_WELL && recording > profile->facts.recording_count)
        return sonde_fail(error, "it has no recording %u: it holds 1", recording);
    return reading == SONDE_READ_WELL;
}

static bool load(struct opening *opening, struct sonde_profile *profile, const char *path)
{
    struct sonde_input *input = &profile->input;
    *input = opening->memory;
    if (path && !sonde_input_open(input, path, opening->error))
        return false;
    profile->facts.is_cut_short = *input->damage.message;
    if (sonde_is_pack(input->bytes, input->size) &&
        !sonde_pack_open(profile->finder, input->bytes, input->size, &input->bytes, &input->size,
                         opening->error))
        return false;
    if (!read_input(profile, &opening->options, opening->error))
        return false;
    sonde_survey(profile);
    return !sonde_profile_failed(profile, opening->error);
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") ? path : "standard input";
}

static bool open_one(struct opening *opening, struct sonde_profile *profile, const char *path)
{
    const struct sonde_open_options *options = &opening->options;
    if (options->sysroot)
        sonde_finder_set_sysroot(profile->finder, options->sysroot);
    for (size_t i = 0; i < options->elf_file_count; i++)
        if (!sonde_finder_add_file(profile->finder, options->elf_files[i], opening->error))
            return false;
    return load(opening, profile, path) ||
           (path && sonde_fail_within(opening->error, "%s", name_of(path)));
}

static void open_profile(void *context)
{
    struct opening *opening = context;
    struct sonde_profile *profile = opening->profile = sonde_profile_new(NULL);
    sonde_begin_hiding(profile, &opening->options);
    if (opening->path_count <= 1) {
        opening->has_succeeded =
            open_one(opening, profile, opening->path_count ? opening->paths[0] : NULL);
        return;
    }
    for (size_t i = 0; i < opening->path_count; i++)
        if (!open_one(opening, sonde_add_part(profile, name_of(opening->paths[i])),
                      opening->paths[i]))
            return;
    sonde_join_parts(profile);
    opening->has_succeeded = !sonde_profile_failed(profile, opening->error);
}

static struct sonde_profile *try_opening(struct opening opening,
                                         const struct sonde_open_options *options)
{
    if (options)
        opening.options = *options;
    if (!sonde_try(open_profile, &opening))
        sonde_fail(opening.error, "out of memory");
    if (opening.has_succeeded)
        return opening.profile;
    sonde_profile_close(opening.profile);
    return NULL;
}

struct sonde_profile *sonde_profile_open(const char *path, const struct sonde_open_options *options,
                                         struct sonde_error *error)
{
    return sonde_profile_open_sum(&path, 1, options, error);
}

struct sonde_profile *sonde_profile_open_sum(const char *const *paths, size_t count,
                                             const struct sonde_open_options *options,
                                             struct sonde_error *error)
{
    return try_opening((struct opening){.paths = paths, .path_count = count, .error = error},
                       options);
}

struct sonde_profile *sonde_profile_open_memory(const void *bytes, size_t size,
                                                const struct sonde_open_options *options,
                                                struct sonde_error *error)
{
    return try_opening((struct opening){.memory = {.bytes = bytes, .size = size}, .error = error},
                       options);
}
