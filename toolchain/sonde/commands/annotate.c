/* sonde annotate: finds the functions that a name means, and shows each with its counts. */
#include "sonde/annotate/annotate.h"

#include "base/text.h"
#include "model/model.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/weight_option.h"

struct annotations {
    struct annotation *items;
    size_t count, capacity;
};

/* A name may leave off C++ parameters, and the suffix of a compiler's copy, like ".isra.0". */
static bool is_meant(const char *wanted, const char *name, const char *raw_name)
{
    size_t length = strlen(wanted);
    return sonde_name_matches(wanted, name) || strcmp(wanted, raw_name) == 0 ||
           (strncmp(wanted, name, length) == 0 && (name[length] == '(' || name[length] == '.'));
}

static struct annotations find_functions(struct sonde_profile *profile, const char *wanted)
{
    struct annotations found = {0};
    struct sonde_map seen = {0};
    for (size_t i = 0; i < sonde_profile_frame_count(profile); i++) {
        const struct sonde_frame *frame = sonde_profile_frame(profile, i);
        struct sonde_place place = sonde_profile_place(profile, frame);
        const struct sonde_symbol *symbol =
            place.object ? sonde_object_symbol(place.object, place.address) : NULL;
        if (symbol && (*sonde_map_at(&seen, (uintptr_t)symbol))++ == 0 &&
            (is_meant(wanted, frame->function->name, symbol->raw_name) ||
             sonde_function_matches(wanted, frame->function)))
            *SONDE_PUSH(found) = (struct annotation){
                .function = frame->function, .object = place.object, .symbol = symbol};
    }
    sonde_map_free(&seen);
    return found;
}

static bool explain_absence(const struct report *report, const char *wanted,
                            struct sonde_error *error)
{
    struct sonde_profile *profile = report->profile;
    if (!sonde_has_weight(profile, &report->weight))
        return sonde_fail(error,
                          "the input has nothing to weigh for '%s'; `sonde info` lists its events",
                          report->weight.name);
    size_t count = sonde_profile_frame_count(profile);
    for (size_t i = 0; i < count; i++) {
        const struct sonde_frame *frame = sonde_profile_frame(profile, i);
        const struct sonde_line *lines;
        for (size_t depth = sonde_profile_lines(profile, frame, &lines); depth-- > 0;) {
            if (!is_meant(wanted, lines[depth].function->name, ""))
                continue;
            if (lines[depth].function == frame->function)
                return sonde_fail(error, "'%s' has a name but no instructions: %s", wanted,
                                  sonde_profile_is_imported(profile)
                                      ? "an imported file has no binaries"
                                      : "its binary was not found");
            return sonde_fail(error, "'%s' was inlined: annotate its caller, '%s'", wanted,
                              frame->function->name);
        }
    }
    const char **names = sonde_allocate(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = sonde_profile_frame(profile, i)->function->name;
    const char *nearest = sonde_nearest_word(wanted, names);
    free((void *)names);
    if (nearest)
        return sonde_fail(error, "'%s' is in no stack here; did you mean '%s'?", wanted, nearest);
    return sonde_fail(error, "'%s' is in no stack here; `sonde report` lists those that are",
                      wanted);
}

static int compare_by_total(const void *left, const void *right)
{
    const struct annotation *a = left, *b = right;
    return a->tally.total != b->tally.total ? SONDE_COMPARE(b->tally.total, a->tally.total)
                                            : SONDE_COMPARE(a->symbol->address, b->symbol->address);
}

static int show(struct report *report, const struct annotations *found, uint64_t whole)
{
    struct sheet sheet;
    report->sheet = &sheet;
    open_chosen_sheet(&sheet);
    open_weighted_report(report, whole);
    sheet_begin(&sheet, "functions", '[');
    for (size_t i = 0; i < found->count; i++)
        show_annotation(report, &found->items[i], whole);
    sheet_end(&sheet, ']');
    report->sheet = NULL;
    return sheet_close(&sheet);
}

static int run(char **operands)
{
    struct report report = {0};
    size_t last = 1;
    while (operands[last + 1])
        last++;
    const char *wanted = operands[last];
    operands[last] = NULL;
    int status = open_weighed_input(operands, &report.profile, &report.weight);
    if (status != EXIT_DONE)
        return status;
    if ((status = suit_weight(report.profile, &report.weight, NEEDS_ADDRESSES)) != EXIT_DONE)
        return close_input(report.profile, status);
    struct sonde_totals totals = total_report(&report);
    struct annotations found = find_functions(report.profile, wanted);
    struct sonde_error error;
    bool is_ready = found.count > 0 || explain_absence(&report, wanted, &error);
    for (size_t i = 0; i < found.count && is_ready; i++)
        is_ready = annotate(&found.items[i], report.profile, &totals, &error);
    SONDE_SORT(found, compare_by_total);
    status = is_ready ? show(&report, &found, totals.amount) : print_failure(&error);
    for (size_t i = 0; i < found.count; i++)
        free_annotation(&found.items[i]);
    free(found.items);
    free(totals.items);
    return close_input(report.profile, status);
}

const struct command command_annotate = {
    .name = "annotate",
    .summary = "show a function's source and instructions with their counts",
    .usage = "FILE... FUNCTION [OPTION]...",
    .description =
        "Shows where in a function the samples fell. Self counts those at a line or instruction "
        "itself, and Total takes in what it called. In the source, inlined code is charged to the "
        "line that calls it.\n"
        "FUNCTION is a name as `sonde report` shows it, or a shell pattern. C++ parameters may be "
        "left off. Every function that matches is shown, the busiest first.",
    .groups = OPTION_GROUPS(&sheet_options, WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde annotate app.sonde main", "Which lines of main take the time?"},
            {"sonde annotate app.sonde parse --weight faults",
             "Which of its instructions fault? Record with -t page_fault."},
            {0},
        },
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .run = run,
};
