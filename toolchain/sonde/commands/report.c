/* sonde report: picks a view and runs it. */
#include "sonde/report/report.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/weight_option.h"

#include <inttypes.h>

#include <unistd.h>

enum {
    ROWS_ON_A_TERMINAL = 25
};
static const double SMALLEST_SHARE_FOR_PEOPLE = 0.005;

static const char *const groupings[] = {"function", "line", "file",  "object", "process",
                                        "thread",   "cpu",  "stack", NULL};
static const char *const orders[] = {"self", "total", NULL};

struct view {
    report_view *show;
    bool is_weighed; /* --weight and --event apply */
    bool is_tree;
};

static const struct option *view_option;
static int grouping = -1, order;
static double smallest_share = -1;
static bool shows_inlined;
static uint64_t moment_ns;

static bool choose_view(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)text;
    if (view_option && view_option != option)
        return sonde_fail(error, "it cannot be combined with --%s", view_option->name);
    view_option = option;
    return true;
}

static bool choose_moment(const struct option *option, const char *text, struct sonde_error *error)
{
    return choose_view(option, text, error) &&
           option_duration(&(struct option){.target = &moment_ns}, text, error);
}

#define VIEW(name, help, ...)                                               \
    {                                                                       \
        name, 0, NULL, help, choose_view, &(struct view){__VA_ARGS__}, NULL \
    }

static const struct option views[] = {
    {"by", 0, "UNIT",
     "self and total by function (the default), line, file, object, process, thread, cpu or stack",
     option_choice, &grouping, groupings},
    VIEW("tree", "the call tree, from the outermost functions or from FUNCTION", show_tree, true,
         true),
    VIEW("callers", "who calls the busiest functions, or FUNCTION", show_callers, true, true),
    VIEW("calls", "in a trace, each function's calls and the instructions in one",
         .show = show_call_costs),
    VIEW("memory", "bytes still live, peak and allocated, by stack", .show = show_memory),
    VIEW("syscalls", "count, errors and latency, by name", .show = show_syscalls),
    VIEW("faults", "page faults, by stack and by mapping", .show = show_faults),
    VIEW("waits", "time off the CPU, blocked or preempted, by stack", .show = show_waits),
    VIEW("interrupts", "each handler's time, and the longest sections with interrupts off",
         .show = show_interrupts),
    VIEW("wakeups", "each thread's delay from ready to running, and its causes",
         .show = show_wakeups),
    VIEW("locks", "time waited and held, priority inversions and deadlocks", .show = show_locks),
    {"why", 0, "TIME", "the chain behind the wait of --tid at this time after the start",
     choose_moment, &(struct view){.show = show_why}, NULL},
    VIEW("files", "opens, reads and writes, by path", .show = show_files),
    VIEW("spans", "count, exact cost and latency of signpost spans", .show = show_spans),
    VIEW("probes", "calls of probed functions, with a latency histogram", .show = show_probes),
    VIEW("providers", "providers' events, with their fields", .show = show_providers),
    VIEW("branches", "every call in a branch trace, with its instructions", .show = show_branches),
    VIEW("crash", "how the run ended, and where each CPU and thread then was", .show = show_crash),
    VIEW("stat", "each thread's run time and counters", .show = show_stat),
    {0},
};

static const struct option details[] = {
    {"inline", 0, NULL, "show inlined functions as frames", option_flag, &shows_inlined, NULL},
    {"sort", 0, "ORDER", "self (the default) or total", option_choice, &order, orders},
    {"min-share", 0, "PERCENT", "leave smaller branches out of a tree (0.5%; 0 in JSON)",
     option_percent, &smallest_share, NULL},
    {0},
};

static struct view chosen_view(void)
{
    if (view_option)
        return *(const struct view *)view_option->target;
    report_view *show = grouping == BY_STACK     ? show_stacks
                        : grouping >= BY_PROCESS ? show_owners
                                                 : show_code;
    return (struct view){.show = show, .is_weighed = true};
}

static enum weight_detail detail_of(int unit)
{
    return unit == BY_LINE || unit == BY_FILE || shows_inlined ? NEEDS_ADDRESSES
           : unit == BY_CPU                                    ? NEEDS_CPUS
                                                               : NEEDS_STACKS;
}

/* --why needs one thread that is in the recording, and a time within it. */
static int check_question(const struct sonde_profile *profile)
{
    const struct sonde_filter *filter = sonde_profile_filter(profile);
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    if (!filter || filter->tid_count != 1)
        return print_usage_error("--why needs one thread, as in --tid 7");
    const struct sonde_profile_thread *thread;
    size_t i = 0;
    while ((thread = sonde_profile_thread(profile, i)) && (uint64_t)thread->tid != filter->tids[0])
        i++;
    struct sonde_error error;
    if (!thread)
        sonde_fail(&error, "the recording has no thread %" PRIu64, filter->tids[0]);
    else if (moment_ns > facts->end_ns - facts->start_ns)
        sonde_fail(&error, "--why counts from the recording's start, and it lasts only %s",
                   sonde_time_figure(facts->end_ns - facts->start_ns).text);
    else
        return EXIT_DONE;
    return print_failure(&error);
}

/* The last of several operands, unless it is an input: a program named `main` is none. */
static const char *take_function(char **operands, bool is_expected)
{
    char **last = operands;
    while (last[1])
        last++;
    const char *name = *last;
    if (last == operands ||
        (is_expected ? is_input(name)
                     : !strcmp(name, "-") || access(name, F_OK) == 0 || strpbrk(name, "./")))
        return NULL;
    *last = NULL;
    return name;
}

static int run(char **operands)
{
    struct view view = chosen_view();
    if (view_option && grouping >= 0)
        return print_usage_error("--by cannot be combined with --%s", view_option->name);
    if (view_option && !view.is_weighed && weight_was_chosen())
        return print_usage_error("--%s takes no --weight or --event", view_option->name);
    if (chosen_types() == SONDE_TYPE_BIT(SONDE_TYPE_LOST))
        return print_usage_error(
            "what was lost has no stacks; `sonde script --event lost` lists it");
    const char *function = take_function(operands, view.is_tree);
    if (function && !view.is_tree)
        return print_usage_error("'%s' is no file, and only --tree and --callers take a function",
                                 function);

    struct sheet sheet;
    struct report report = {
        .sheet = &sheet,
        .grouping = grouping < 0 ? BY_FUNCTION : (enum report_grouping)grouping,
        .function = function,
        .moment_ns = moment_ns,
        .smallest_share = smallest_share,
        .shows_inlined = shows_inlined,
        .sorts_by_total = order == 1,
    };
    int status = open_weighed_input(operands, &report.profile, &report.weight);
    if (status != EXIT_DONE)
        return status;
    if (view.is_weighed &&
        (status = suit_weight(report.profile, &report.weight, detail_of(grouping))) != EXIT_DONE)
        return close_input(report.profile, status);
    if (view.show == show_why && (status = check_question(report.profile)) != EXIT_DONE)
        return close_input(report.profile, status);

    open_chosen_sheet(&sheet);
    bool is_for_a_screen = sheet.format == SHEET_TEXT && sheet.terminal.is_interactive;
    sheet.row_limit = chosen_row_limit(is_for_a_screen && !view.is_tree ? ROWS_ON_A_TERMINAL : 0);
    if (smallest_share < 0)
        report.smallest_share =
            sheet.format == SHEET_JSON || report.function ? 0 : SMALLEST_SHARE_FOR_PEOPLE;
    view.show(&report);
    return close_input(report.profile, sheet_close(&sheet));
}

const struct command command_report = {
    .name = "report",
    .summary = "say where the time, the memory or the waiting went",
    .usage = "FILE... [VIEW] [OPTION]...\nFILE... --tree|--callers [FUNCTION] [OPTION]...",
    .description =
        "Answers one question about a recording, after saying how far it can be trusted. With no "
        "view, it lists the functions: Self is the share of samples in the function itself, and "
        "Total takes in what it called. The figure after a share is its sampling error, in "
        "points, at 95% confidence.",
    .groups = OPTION_GROUPS(&(const struct option_group){"Views", views},
                            &(const struct option_group){"Details", details}, &sheet_options,
                            WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde report app.sonde", "Which functions take the time?"},
            {"sonde report app.sonde --callers memcpy", "Who calls memcpy?"},
            {"sonde report app.sonde --by line --kernel", "Which lines of the kernel are hot?"},
            {"sonde report app.sonde --memory", "What leaks? Record with -t malloc,free."},
            {"sonde report app.sonde --tree --weight waiting",
             "Where does it wait? Record with -t context_switch."},
            {"sonde report app.sonde --why 12.5ms --tid 7",
             "What was thread 7 waiting for? Record with -t wakeup,lock,interrupt."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
