/* sonde pack: writes a recording and its binaries as one file. */
#include "symbols/pack.h"

#include "analysis/figures.h"
#include "model/model.h"
#include "sonde/file_names.h"
#include "sonde/input.h"
#include "trace/trace.h"

static const char *output_path;

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"output", 'o', "PACK", "where to write it (FILE.pack); - is standard output", option_text,
         &output_path, NULL},
        {0},
    },
};

static int write_pack(struct sonde_profile *profile, const char *path)
{
    /* Naming every frame is what makes the profile look for the binaries. */
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
    while (sonde_profile_next(profile))
        continue;
    if (sonde_profile_facts(profile)->events[SONDE_TYPE_AUX] &&
        !sonde_profile_failed(profile, NULL))
        sonde_walk_ranges(profile, &(struct sonde_range_visitor){0});
    struct sonde_error error;
    struct sonde_output output;
    if (sonde_profile_failed(profile, NULL))
        return EXIT_FAILED;
    if (!sonde_output_open(&output, path, &error))
        return print_failure(&error);
    const uint8_t *recording;
    size_t size;
    sonde_profile_input(profile, &recording, &size);
    size_t count = sonde_pack_write(sonde_profile_finder(profile), recording, size, &output);
    uint64_t written = sonde_output_size(&output);
    int status = finish_output(&output);
    if (status == EXIT_DONE && strcmp(path, "-") != 0)
        print_note("wrote %s (%s bytes): the recording and %zu %s", path,
                   sonde_count_figure(written).text, count, count == 1 ? "binary" : "binaries");
    return status;
}

static int run(char **operands)
{
    if (!output_path && strcmp(operands[0], "-") == 0)
        return print_usage_error("with standard input, say where to write with -o");
    if (refuses_the_terminal(output_path, "a pack"))
        return EXIT_USAGE;
    struct sonde_profile *profile = open_input(operands[0]);
    if (!profile)
        return EXIT_FAILED;
    char *path =
        output_path ? sonde_format("%s", output_path) : sonde_format("%s.pack", operands[0]);
    int status = write_pack(profile, path);
    free(path);
    return close_input(profile, status);
}

const struct command command_pack = {
    .name = "pack",
    .summary = "make one file that reads on another machine",
    .usage = "FILE [-o PACK] [OPTION]...",
    .description =
        "Writes the recording together with each program, library, kernel and debug file that its "
        "stacks pass through. Every command reads a pack as it would the recording, also "
        "compressed with gzip, xz or zstd. Source files are not included.",
    .groups = OPTION_GROUPS(&options, &input_options),
    .examples =
        (const struct example[]){
            {"sonde pack app.sonde", "Writes app.sonde.pack."},
            {"sonde pack serial.log --elf kernel.elf -o crash.pack",
             "Packs a log with the kernel that wrote it."},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
