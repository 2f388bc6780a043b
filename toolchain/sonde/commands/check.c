/* sonde check: holds a recording against a file of limits. */
#include "analysis/cost.h"
#include "sonde/file_names.h"
#include "sonde/input.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/verdicts/verdicts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static bool updates, wants_tap, wants_junit;
static const char *harness_path;

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"update", 0, NULL, "rewrite the limits from the recording, keeping all else", option_flag,
         &updates, NULL},
        {"tap", 0, NULL, "write TAP", option_flag, &wants_tap, NULL},
        {"junit", 0, NULL, "write JUnit XML", option_flag, &wants_junit, NULL},
        {"output", 'o', "FILE", "put the TAP or XML there, and still print the table", option_text,
         &harness_path, NULL},
        {0},
    },
};

/* It may be a pipe. Stops just past the limit, which the parser then names. */
static bool read_text(int descriptor, struct sonde_buffer *text, struct sonde_error *error)
{
    char block[4096];
    for (ssize_t size = 1; size != 0 && text->count <= SONDE_LARGEST_BUDGETS;) {
        size = read(descriptor, block, sizeof block);
        if (size < 0 && errno != EINTR)
            return sonde_fail_errno(error, "cannot read it");
        sonde_buffer_append(text, block, (size_t)SONDE_MAX(size, 0));
    }
    return true;
}

static bool read_budgets(const char *path, struct sonde_budgets *budgets, struct sonde_error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (descriptor < 0)
        return sonde_fail_errno(error, "cannot open %s", path);
    struct sonde_buffer text = {0};
    bool is_read = read_text(descriptor, &text, error) &&
                   sonde_parse_budgets(budgets, (const char *)text.items, text.count, error);
    close(descriptor);
    sonde_buffer_free(&text);
    return is_read || sonde_fail_within(error, "%s", path);
}

static int update(const char *path, const struct sonde_budgets *budgets)
{
    struct sonde_error error;
    struct sonde_output output;
    for (size_t i = 0; i < budgets->count; i++) {
        if (!budgets->items[i].has_figures) {
            print_note("%s is left as it was", path);
            return EXIT_FAILED;
        }
    }
    if (!sonde_output_open(&output, path, &error))
        return print_failure(&error);
    sonde_write_updated_budgets(budgets, &output);
    if (finish_output(&output) != EXIT_DONE)
        return EXIT_FAILED;
    if (strcmp(path, "-") == 0)
        return EXIT_DONE;

    struct sheet sheet;
    open_chosen_sheet(&sheet);
    add_updates(&sheet, path, budgets);
    return sheet_close(&sheet);
}

static int write_for_harness(const char *path, const struct sonde_budgets *budgets)
{
    struct sonde_error error;
    struct sonde_output output;
    if (!sonde_output_open(&output, harness_path, &error))
        return print_failure(&error);
    (wants_tap ? write_tap : write_junit)(&output, path, budgets);
    return finish_output(&output);
}

static int judge(const char *path, const struct sonde_budgets *budgets)
{
    bool has_harness = wants_tap || wants_junit;
    int status = has_harness ? write_for_harness(path, budgets) : EXIT_DONE;
    if (!has_harness || (harness_path && strcmp(harness_path, "-") != 0)) {
        struct sheet sheet;
        open_chosen_sheet(&sheet);
        add_verdicts(&sheet, path, budgets);
        status |= sheet_close(&sheet);
    }
    return count_verdicts(budgets, SONDE_WITHIN) == budgets->count ? status : EXIT_FAILED;
}

static int check(const char *path, struct sonde_budgets *budgets, char **recordings)
{
    struct sonde_profile *profile = open_inputs(recordings);
    if (!profile)
        return EXIT_FAILED;
    sonde_measure_budgets(budgets, profile);
    if (sonde_cost_is_elapsed_time(sonde_profile_facts(profile)))
        print_warning("with no run times from the port, costs take in idling and the profiler");
    if (close_input(profile, EXIT_DONE) != EXIT_DONE)
        return EXIT_FAILED;
    for (size_t i = 0; i < budgets->count; i++) {
        const struct sonde_budget *budget = &budgets->items[i];
        if (budget->problem)
            print_note("%s: line %" PRIu64 ": %s", path, budget->line, budget->problem);
    }
    return updates ? update(path, budgets) : judge(path, budgets);
}

static int run(char **operands)
{
    if (updates + wants_tap + wants_junit > 1)
        return print_usage_error("choose one of --update, --tap and --junit");
    if (harness_path && !wants_tap && !wants_junit)
        return print_usage_error("--output needs --tap or --junit");
    if (refuses_to_replace_any(harness_path, operands))
        return EXIT_USAGE;

    struct sonde_error error;
    struct sonde_budgets budgets = {0};
    int status = read_budgets(operands[0], &budgets, &error)
                     ? check(operands[0], &budgets, operands + 1)
                     : print_failure(&error);
    sonde_budgets_free(&budgets);
    return status;
}

const struct command command_check = {
    .name = "check",
    .summary = "hold a recording against a file of limits",
    .usage = "BUDGETS FILE... [--update | --tap | --junit] [OPTION]...",
    .description =
        "Prints each limit beside what the recording measured. It exits with 1 if one is exceeded, "
        "or cannot be measured. BUDGETS has a limit on each line, such as 'span boot <= 250,000' "
        "or 'share memcpy <= 5%', and comments after '#'. A line begins with one of these; a name "
        "may be a shell pattern:\n"
        "instructions; in a trace, instructions FUNCTION, calls FUNCTION and call-max FUNCTION; "
        "span NAME, span-mean NAME, span-max NAME; share FUNCTION, self-share "
        "FUNCTION; syscalls [NAME]; faults [FUNCTION]; switches [FUNCTION]; lost; status; "
        "allocations "
        "[FUNCTION], peak-heap, leaked [FUNCTION], and these three after 'kernel-'; interrupts, "
        "interrupt-time, interrupt-median and interrupt-max [HANDLER]; interrupts-off-max; "
        "wakeup-median and wakeup-max [THREAD]; lock-wait, lock-wait-max and lock-hold-max [LOCK]; "
        "inversions; deadlocks.\n"
        "Below a line 'headroom 5%', --update sets each limit that far above what it measured.",
    .groups = OPTION_GROUPS(&options, &sheet_options, &filter_options, &input_options),
    .examples =
        (const struct example[]){
            {"sonde check budgets.txt app.sonde", "Is the program within its budgets?"},
            {"sonde check budgets.txt app.sonde --update", "Accept what it costs now."},
            {"sonde check budgets.txt app.sonde --junit -o results.xml", "Tell a CI server too."},
            {0},
        },
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .run = run,
};
