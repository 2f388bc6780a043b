/* sonde export: writes a recording in another tool's format. */
#include "export/export.h"
#include "analysis/figures.h"
#include "base/text.h"
#include "sonde/file_names.h"
#include "sonde/weight_option.h"

static int chosen_format = -1;
static const char *output_path = "-";

static const char *title_of(const char *path)
{
    return strcmp(path, "-") == 0 ? NULL : sonde_base_name(path);
}

/* Where the input is at fault, close_input() says so. */
static int fail(const struct sonde_export *export, const struct sonde_error *error)
{
    return sonde_profile_failed(export->profile, NULL) ? EXIT_FAILED : print_failure(error);
}

static int write_folder(const struct sonde_export *export, const struct sonde_export_format *format)
{
    struct sonde_error error;
    return format->write_folder(export, output_path, &error) ? EXIT_DONE : fail(export, &error);
}

static int write_file(const struct sonde_export *export, const struct sonde_export_format *format)
{
    struct sonde_output output;
    struct sonde_error error;
    if (!sonde_output_open(&output, output_path, &error))
        return print_failure(&error);
    if (format->write(export, &output, &error) && !sonde_profile_failed(export->profile, &error))
        return finish_output(&output);
    sonde_output_discard(&output);
    return fail(export, &error);
}

static int run(char **operands)
{
    if (chosen_format < 0)
        return print_usage_error("--to FORMAT is missing");
    const struct sonde_export_format *format = &sonde_export_formats[chosen_format];
    if (refuses_to_replace_any(output_path, operands) ||
        (format->is_binary && refuses_the_terminal(output_path, format->name)))
        return EXIT_USAGE;

    struct sonde_export export = {.title = title_of(operands[0])};
    int status = open_weighed_input(operands, &export.profile, &export.weight);
    if (status != EXIT_DONE)
        return status;
    export.types = weight_was_chosen() ? export.weight.types : SONDE_EVERY_TYPE;
    if (format->lacks_fractions && export.weight.decimals)
        print_warning("%s holds whole numbers, so the weights are multiplied by %s", format->name,
                      sonde_count_figure(sonde_weight_scale(&export.weight)).text);
    if (!sonde_has_weight(export.profile, &export.weight) &&
        (weight_was_chosen() || !format->holds_every_event))
        print_warning("the input has nothing to weigh for '%s'; `sonde info` lists its events",
                      export.weight.name);
    bool is_folder = format->write_folder && strcmp(output_path, "-") != 0;
    return close_input(export.profile, (is_folder ? write_folder : write_file)(&export, format));
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"to", 0, "FORMAT", "the format to write", option_choice, &chosen_format,
         sonde_export_format_names},
        {"output", 'o', "OUT", "where to write; standard output without it", option_text,
         &output_path, NULL},
        {0},
    },
};

const struct command command_export = {
    .name = "export",
    .summary = "write a recording in another tool's format",
    .usage = "FILE... --to FORMAT [OPTION]... [-o OUT]",
    .description =
        "Writes the recording for another viewer or pipeline, with the filters and weights of "
        "'sonde report'. A file that is already at OUT stays until the new one is whole.\n"
        "folded (one line for each stack), svg (a flame graph), speedscope, pprof and perf "
        "(perf.data) hold the stacks of one weight: the input's own, unless --event or --weight "
        "names "
        "another.\n"
        "json (the dump), chrome (trace JSON, for Perfetto and DevTools) and ctf (CTF 1.8) hold "
        "every event, unless those options narrow them. A CTF trace is a folder; on standard "
        "output it comes as a tar archive.",
    .groups = OPTION_GROUPS(&options, WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde export app.sonde --to svg -o app.svg", "Draws a flame graph."},
            {"sonde export app.sonde --to folded --event page_fault",
             "Prints each stack that faulted, and how often."},
            {"sonde export app.sonde --to pprof --weight live -o heap.pb.gz",
             "Writes a heap profile for 'go tool pprof'."},
            {"sonde export app.sonde --to perf -o perf.data", "Writes a file for 'perf report'."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
