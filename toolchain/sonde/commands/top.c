/* sonde top: the busiest functions of the last few seconds, again and again. */
#include "machine/system.h"
#include "sonde/input.h"
#include "sonde/sheet/sheet.h"
#include "sonde/target_options.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[J"

enum {
    DEFAULT_ROWS = 20,
    ROWS_AROUND_TABLE = 7,
    BAR_WIDTH = 12,
};

static uint64_t interval_ns = NS_PER_SECOND, window_ns = 5 * NS_PER_SECOND, table_limit;

static int busiest_first(const void *first, const void *second)
{
    const struct sonde_flat_entry *a = first, *b = second;
    return a->self != b->self ? SONDE_COMPARE(b->self, a->self) : SONDE_COMPARE(b->total, a->total);
}

static void draw_functions(struct sheet *sheet, struct sonde_profile *profile,
                           const struct sonde_totals *totals)
{
    struct sonde_flat flat = sonde_flatten(profile, totals, SONDE_PER_FUNCTION);
    SONDE_SORT(flat, busiest_first);
    table_begin(sheet, NULL);
    for (size_t i = 0; i < flat.count; i++) {
        const struct sonde_flat_entry *entry = &flat.items[i];
        const struct sonde_function *function = entry->place.function;
        if (!table_row(sheet))
            continue;
        cell_share(sheet, NULL, "Self", (double)entry->self / totals->amount);
        cell_bar(sheet, (double)entry->self / totals->amount, BAR_WIDTH);
        cell_share(sheet, NULL, "Total", (double)entry->total / totals->amount);
        cell_count(sheet, NULL, "Samples", entry->self);
        cell_text(sheet, NULL, "Function", function ? function->label : "[no stack]");
        cell_style(sheet, function && function->is_kernel ? STYLE_KERNEL : STYLE_PLAIN);
    }
    table_end(sheet);
    free(flat.items);
}

static void draw_profile(struct sheet *sheet, struct sonde_profile *profile, const char *source)
{
    struct sonde_filter recent = {0};
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    uint64_t duration = facts->end_ns - facts->start_ns;
    recent.from_ns = window_ns && duration > window_ns ? duration - window_ns : 0;
    sonde_profile_set_filter(profile, &recent);
    struct sonde_totals totals =
        sonde_total_by_stack(profile, &sonde_weights[SONDE_WEIGHT_SAMPLES], SONDE_BY_STACK);
    sheet_sentence(sheet, STYLE_STRONG,
                   "%s: %" PRIu64 " samples in the last %.2f s; %" PRIu64 " in all, %" PRIu64
                   " lost",
                   source, totals.amount, (double)(duration - recent.from_ns) / NS_PER_SECOND,
                   facts->events[SONDE_TYPE_SAMPLE], facts->lost[SONDE_TYPE_SAMPLE]);
    if (sonde_profile_stack_quality(profile, SONDE_TYPE_SAMPLE)->unresolved_leaf >
        totals.amount / 2)
        sheet_sentence(sheet, STYLE_WARNING, "Most samples have no name; `sonde report` says why.");
    sheet_gap(sheet);
    draw_functions(sheet, profile, &totals);
    free(totals.items);
}

/* Shows the table, or else why there is none yet. Returns the exit status. */
static int draw(struct sonde_profile *profile, const char *source, const struct sonde_error *why)
{
    struct sheet sheet;
    sheet_open(&sheet, SHEET_TEXT);
    int room = sheet.terminal.height - ROWS_AROUND_TABLE;
    sheet.row_limit = room > 0 ? room : DEFAULT_ROWS;
    sonde_put(&sheet.output, sheet.terminal.is_interactive ? CLEAR_SCREEN : "\n");
    if (profile)
        draw_profile(&sheet, profile, source);
    else
        sheet_sentence(&sheet, STYLE_QUIET, "Waiting: %s", why->message);
    return sheet_close(&sheet);
}

/* `capture` is where a running guest's chunks go. False if the source has gone. */
static bool look(const char *source, struct capture *capture, struct sonde_profile **profile,
                 struct sonde_error *error)
{
    struct stat status;
    struct sonde_open_options settings = input_settings();
    if (chosen_target.address) {
        chosen_target.kernel_path = settings.elf_file_count ? settings.elf_files[0] : NULL;
        if (!search_chosen_target(capture, error))
            return false;
        *profile = capture_read(capture, &settings, error);
        return true;
    }
    if (stat(source, &status) != 0)
        return sonde_fail_errno(error, "cannot follow %s", source);
    if (!S_ISREG(status.st_mode))
        return sonde_fail(error, "cannot follow %s: it is neither a file nor a socket", source);
    *profile = sonde_profile_open(source, &settings, error);
    return true;
}

/* False once the reader of standard output has gone. */
static bool pause_between_tables(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, SONDE_MIN(interval_ns / NS_PER_MS, INT32_MAX)) <= 0 ||
           !(output.revents & (POLLERR | POLLHUP));
}

/* Draws the table of that number, from 1. True, with the exit status, if it is time to end. */
static bool refresh(const char *source, uint64_t number, int *status)
{
    struct capture capture;
    struct sonde_error error;
    struct sonde_profile *profile = NULL;
    bool is_last = number == table_limit;
    chosen_target.is_searched_again = !is_last;
    bool is_there =
        capture_open(&capture, NULL, &error) && look(source, &capture, &profile, &error);
    *status = EXIT_DONE;
    if (!is_there && number > 1)
        print_note("the source has gone: %s", error.message);
    else if (!is_there || (is_last && !profile))
        *status = print_failure(&error);
    else
        *status = draw(profile, source, &error);
    if (profile)
        sonde_profile_close(profile);
    capture_close(&capture);
    return !is_there || is_last || *status != EXIT_DONE;
}

static int run(char **operands)
{
    const char *source = choose_source(operands[0], "a file that grows");
    if (!source)
        return EXIT_USAGE;
    if (strcmp(source, "-") == 0)
        return print_usage_error("standard input cannot be read again and again; give a file");
    int status;
    for (uint64_t number = 1; !refresh(source, number, &status) && pause_between_tables();)
        number++;
    target_close(&chosen_target);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"interval", 'd', "SECONDS", "between tables (default 1)", option_duration, &interval_ns,
         NULL},
        {"window", 'w', "SECONDS", "of the guest's time that count (default 5; 0 is all)",
         option_duration, &window_ns, NULL},
        {"count", 'n', "N", "end after this many tables", option_number, &table_limit, NULL},
        {0},
    },
};

const struct command command_top = {
    .name = "top",
    .summary = "a live table of the busiest functions",
    .usage = "[OPTION]... FILE\n"
             "[OPTION]... --qmp SOCKET\n"
             "[OPTION]... --gdb SOCKET --elf KERNEL",
    .description =
        "Follows a serial log or a recording while it grows, or looks into a running "
        "machine's memory, and shows the functions with the most samples of late. Ctrl-C "
        "ends it.\n"
        "Each look through QMP or a gdb server pauses the machine while its memory is searched.",
    .groups = OPTION_GROUPS(&options, &target_options, &input_options),
    .examples =
        (const struct example[]){
            {"sonde top app.sonde", "Watches a `sonde record` or `sonde attach` that is running."},
            {"sonde top --elf kernel.elf serial.log", "Follows the log that a kernel streams to."},
            {"sonde top --elf kernel.elf --qmp qmp.sock", "Reads the buffers of a running kernel."},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
