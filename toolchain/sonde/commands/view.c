/* sonde view: writes the page, and opens it where there is a desktop. */
#include "analysis/diff.h"
#include "base/text.h"
#include "sonde/file_names.h"
#include "sonde/weight_option.h"
#include "viewer/desktop.h"
#include "viewer/page.h"

enum {
    USUAL_CODE_LIMIT = 60,
    LARGE_PAGE_MB = 200
};

static const char *output_path;
static struct text_list base_paths;
static uint64_t code_limit = USUAL_CODE_LIMIT;
static bool stays_closed;

static const struct option_group view_options = {
    "Options",
    (const struct option[]){
        {"output", 'o', "PAGE", "write this file, or - for standard output (default: NAME.html)",
         option_text, &output_path, NULL},
        {"base", 0, "OLD", "also show what changed since this older recording; repeatable",
         option_list, &base_paths, NULL},
        {"code", 0, "N", "include source and disassembly of the N hottest functions (default 60)",
         option_number, &code_limit, NULL},
        {"no-open", 0, NULL, "do not open the page in a browser", option_flag, &stays_closed, NULL},
        {0},
    },
};

static const char *file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "recording" : sonde_base_name(path);
}

/* In the working directory: app.sonde gives app.html. */
static char *page_name_for(const char *path)
{
    const char *name = file_name(path), *dot = strrchr(name, '.');
    bool keeps_ending = !dot || dot == name || strcmp(dot, ".html") == 0;
    size_t length = keeps_ending ? strlen(name) : (size_t)(dot - name);
    return sonde_format("%.*s.html", (int)length, name);
}

static int write_and_open(struct sonde_profile *profile, const struct page_options *options,
                          const char *path)
{
    struct sonde_error error;
    struct sonde_profile *const profiles[] = {options->base, profile};
    struct sonde_weight weight = options->weight ? *options->weight : *sonde_weights;
    if (options->base && !sonde_can_compare(profiles, &weight, &error))
        return print_failure(&error);

    struct sonde_output output;
    if (!sonde_output_open(&output, path, &error))
        return print_failure(&error);
    write_page(profile, options, &output);
    double megabytes = (double)sonde_output_size(&output) / 1e6;
    if (sonde_profile_failed(profile, NULL) ||
        (options->base && sonde_profile_failed(options->base, NULL))) {
        sonde_output_discard(&output);
        return EXIT_FAILED;
    }
    int status = finish_output(&output);
    if (status != EXIT_DONE || strcmp(path, "-") == 0)
        return status;

    print_note("wrote %s (%.1f MB)", path, megabytes);
    if (megabytes > LARGE_PAGE_MB)
        print_warning(
            "a browser may refuse so large a page; narrow it with --from, --until or --pid");
    if (!stays_closed)
        open_on_desktop(path);
    return EXIT_DONE;
}

static int view(char **paths, const char *page_path)
{
    if (refuses_to_replace_any(page_path, paths))
        return EXIT_USAGE;
    for (size_t i = 0; i < base_paths.count; i++)
        if (refuses_to_replace(page_path, base_paths.items[i]))
            return EXIT_USAGE;
    expect_a_pair(base_paths.count == 0 && !paths[1]);
    struct sonde_profile *profile;
    struct sonde_weight weight;
    int status = open_weighed_input(paths, &profile, &weight);
    if (status != EXIT_DONE)
        return status;

    bool has_base = base_paths.count > 0 || (sonde_profile_facts(profile)->is_pair && !paths[1]);
    struct page_options options = {
        .title = file_name(paths[0]),
        .weight = weight_was_chosen() || weight.measure == SONDE_MEASURE_AMOUNT ? &weight : NULL,
        .code_limit = code_limit,
        .base_title = base_paths.count ? file_name(base_paths.items[0])
                      : has_base       ? "the first counts"
                                       : NULL,
    };
    if (has_base && !(options.base = open_baseline(&base_paths, profile)))
        return close_input(profile, EXIT_FAILED);
    status = write_and_open(profile, &options, page_path);
    return close_input(profile, options.base ? close_input(options.base, status) : status);
}

static int run(char **operands)
{
    char *usual_path = page_name_for(operands[0]);
    int status = view(operands, output_path ? output_path : usual_path);
    free(usual_path);
    return status;
}

const struct command command_view = {
    .name = "view",
    .summary = "show a recording as one page, with a timeline and flame graphs",
    .usage = "FILE... [-o PAGE.html] [OPTION]...\n--base OLD NEW [-o PAGE.html] [OPTION]...",
    .description =
        "Writes one HTML file that holds the whole recording and needs no server or network, so it "
        "can be attached to a bug report. On a desktop, it also opens it.\n"
        "The page holds the source of the hottest functions; --code 0 leaves that out.",
    .groups = OPTION_GROUPS(&view_options, WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde view app.sonde", "Write app.html, and open it."},
            {"sonde view --base old.sonde new.sonde", "See what grew in red, what shrank in blue."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
