/* sonde export: writes a recording in another tool's format. */
#include "base/text.h"
#include "sonde/file_names.h"
#include "sonde/weight_option.h"

static int chosen_format = -1;
static const char *output_path = "-";

static const char *title_of(const char *path)
{
    return strcmp(path, "-") == 0 ? NULL : sonde_base_name(path);
}

static int run(char **operands)
{
    if (chosen_format < 0)
        return print_usage_error("--to FORMAT is missing");
    const char *format = sonde_export_format_names[chosen_format];
    if (refuses_to_replace_any(output_path, operands) ||
        (sonde_export_is_binary(format) && refuses_the_terminal(output_path, format)))
        return EXIT_USAGE;

    struct sonde_export export = {.title = title_of(operands[0])};
    int status = open_weighed_input(operands, &export.profile, &export.weight);
    if (status != EXIT_DONE)
        return status;
    export.types = weight_was_chosen() ? export.weight.types : SONDE_EVERY_TYPE;
    /* Where the input is at fault, close_input() says so. */
    struct sonde_error error;
    if (!sonde_write_export(&export, format, output_path, &error))
        status = sonde_profile_failed(export.profile, NULL) ? EXIT_FAILED : print_failure(&error);
    return close_input(export.profile, status);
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
        "folded (one line for each stack), svg (a flame graph), speedscope, pprof, callgrind (for "
        "KCachegrind) and perf (perf.data) hold the stacks of one weight: the input's own, unless "
        "--event or --weight names another.\n"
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
