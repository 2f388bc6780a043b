/* The options that say what to read, and opening an input by them. */
#include "sonde/input.h"

#include "base/map.h"
#include "base/text.h"
#include "model/model.h"
#include "sonde/type_names.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

struct number_list {
    uint64_t *items;
    size_t count, capacity;
};

static struct text_list elf_files, hidden;
static bool collapses_recursion, expects_pair;
static int failure_status = EXIT_FAILED;
static const char *sysroot;
static unsigned recording;
static const char *const type_choices[] = {EVENT_TYPE_NAMES "lost", NULL};
static uint64_t types;
static const char *foreign_event; /* no type of Sonde's, so perhaps one of perf's */
static struct number_list pids, tids;
static struct sonde_filter filter;

/* For each open profile, how many of its warnings have been printed. */
static struct sonde_map printed_warnings;

static bool parse_type(const struct option *option, const char *name, struct sonde_error *error)
{
    if (strcmp(name, "all") == 0) {
        types = SONDE_EVERY_TYPE;
        return true;
    }
    if (find_choice(option->choices, name, error) < 0)
        return false;
    types |= SONDE_TYPE_BIT(sonde_type_named(name, strlen(name)));
    return true;
}

static bool parse_types(const struct option *option, const char *text, struct sonde_error *error)
{
    if (foreign_event)
        return sonde_fail(error, "'%s' is no type of Sonde's, and perf's events cannot be added",
                          foreign_event);
    if (types == 0 && !strchr(text, ',') && !parse_type(option, text, NULL))
        return option_text(&(struct option){.target = &foreign_event}, text, error);
    return parse_each(parse_type, option, text, error);
}

static bool parse_id(const struct option *option, const char *text, struct sonde_error *error)
{
    struct option one = {.target = SONDE_PUSH(*(struct number_list *)option->target)};
    return option_number(&one, text, error);
}

static bool parse_ids(const struct option *option, const char *text, struct sonde_error *error)
{
    return parse_each(parse_id, option, text, error);
}

static bool parse_recording(const struct option *option, const char *text,
                            struct sonde_error *error)
{
    uint64_t number;
    if (!sonde_parse_number(text, &number) || number == 0 || number > UINT_MAX)
        return sonde_fail(error, "'%s' is not a number from 1 up", text);
    *(unsigned *)option->target = (unsigned)number;
    return true;
}

static bool parse_time(const struct option *option, const char *text, struct sonde_error *error)
{
    if (!option_duration(option, text, error))
        return false;
    bool has_end = filter.to_ns > 0 || option->target == &filter.to_ns;
    return !has_end || filter.from_ns < filter.to_ns ||
           sonde_fail(error, "the range is empty: --until must be after --from");
}

static bool parse_side(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)text;
    enum sonde_side side = strcmp(option->name, "kernel") ? SONDE_SIDE_USER : SONDE_SIDE_KERNEL;
    if (filter.side != SONDE_SIDE_BOTH && filter.side != side)
        return sonde_fail(error, "give --kernel or --user; without either you get both");
    filter.side = side;
    return true;
}

const struct option_group input_options = {
    "Input",
    (const struct option[]){
        {"elf", 0, "FILE",
         "take names from this kernel, program, listing or folder; FILE@ADDRESS says where it ran; "
         "repeatable",
         option_list, &elf_files, NULL},
        {"sysroot", 0, "DIR", "look for the guest's files under DIR", option_text, &sysroot, NULL},
        {"recording", 0, "N",
         "read the Nth of several recordings in a log or RAM image, not the last", parse_recording,
         &recording, NULL},
        {"hide", 0, "PATTERN", "fold the frames of such functions into their callers; repeatable",
         option_list, &hidden, NULL},
        {"collapse-recursion", 0, NULL, "show a function that calls itself as one frame",
         option_flag, &collapses_recursion, NULL},
        {0},
    },
};

const struct option_group event_options = {
    "Events",
    (const struct option[]){
        {"event", 'e', "TYPE",
         "use events of this type, such as sample, syscall or page_fault; or one of perf script's "
         "events, such as cycles",
         parse_types, &types, type_choices},
        {0},
    },
};

const struct option_group filter_options = {
    "Filters",
    (const struct option[]){
        {"pid", 0, "PID,...", "only these processes", parse_ids, &pids, NULL},
        {"tid", 0, "TID,...", "only these threads", parse_ids, &tids, NULL},
        {"name", 0, "PATTERN", "only processes or threads so named; * and ? work as in the shell",
         option_text, &filter.name, NULL},
        {"function", 0, "PATTERN", "only stacks that contain such a function", option_text,
         &filter.function, NULL},
        {"span", 0, "PATTERN", "only what a thread does inside such a signpost span", option_text,
         &filter.span, NULL},
        {"from", 0, "TIME", "only from this long after the start, such as 1.5s or 20ms", parse_time,
         &filter.from_ns, NULL},
        {"until", 0, "TIME", "only until this long after the start", parse_time, &filter.to_ns,
         NULL},
        {"kernel", 0, NULL, "only stacks that end in the kernel", parse_side, NULL, NULL},
        {"user", 0, NULL, "only stacks that end in user code", parse_side, NULL, NULL},
        {0},
    },
};

struct sonde_open_options input_settings(void)
{
    return (struct sonde_open_options){
        .elf_files = elf_files.items,
        .elf_file_count = elf_files.count,
        .sysroot = sysroot,
        .recording = recording,
        .event = foreign_event,
        .hidden = hidden.items,
        .hidden_count = hidden.count,
        .collapses_recursion = collapses_recursion,
    };
}

uint64_t chosen_types(void)
{
    return types;
}

static void print_new_warnings(struct sonde_profile *profile)
{
    uint64_t *printed = sonde_map_at(&printed_warnings, (uintptr_t)profile);
    for (const char *warning; (warning = sonde_profile_warning(profile, *printed)); ++*printed)
        print_warning("%s", warning);
}

/* Takes what opening gave. */
static struct sonde_profile *prepare(struct sonde_profile *profile, struct sonde_error *error)
{
    if (!profile) {
        print_failure(error);
        return NULL;
    }
    if (foreign_event && strcmp(sonde_profile_facts(profile)->format, "perf script") != 0) {
        find_choice(type_choices, foreign_event, error);
        failure_status = print_usage_error("--event: %s", error->message);
        sonde_profile_close(profile);
        return NULL;
    }
    filter.pids = pids.items;
    filter.pid_count = pids.count;
    filter.tids = tids.items;
    filter.tid_count = tids.count;
    sonde_profile_set_filter(profile, &filter);
    print_new_warnings(profile);
    if ((filter.from_ns || filter.to_ns) && !sonde_profile_facts(profile)->has_time)
        print_warning("the input has no times, so --from and --until see every event at 0");
    return profile;
}

static struct sonde_profile *open_sum(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0 && isatty(STDIN_FILENO))
            print_note("reading standard input; Ctrl-D ends it");
    struct sonde_open_options options = input_settings();
    struct sonde_error error;
    struct sonde_profile *profile =
        prepare(sonde_profile_open_sum(paths, count, &options, &error), &error);
    if (profile && sonde_profile_facts(profile)->is_pair && !expects_pair)
        print_warning(
            "each stack has two counts, and these are the second; `sonde diff FILE` compares them");
    return profile;
}

struct sonde_profile *open_input(const char *path)
{
    return open_sum(&path, 1);
}

struct sonde_profile *open_inputs(char *const *paths)
{
    size_t count = 0;
    while (paths[count])
        count++;
    return open_sum((const char *const *)paths, count);
}

int input_failure(void)
{
    return failure_status;
}

bool is_input(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return strcmp(path, "-") == 0;
    if (!S_ISREG(status.st_mode))
        return !S_ISDIR(status.st_mode);
    struct sonde_profile *profile = sonde_profile_open(path, NULL, NULL);
    bool has_opened = profile;
    sonde_profile_close(profile);
    return has_opened;
}

void expect_a_pair(bool is_expected)
{
    expects_pair = is_expected;
}

struct sonde_profile *open_baseline(const struct text_list *paths, struct sonde_profile *new)
{
    if (paths->count > 0)
        return open_sum(paths->items, paths->count);
    struct sonde_open_options options = input_settings();
    struct sonde_error error;
    const uint8_t *bytes;
    size_t size;
    options.wants_baseline = true;
    sonde_profile_input(new, &bytes, &size);
    return prepare(sonde_profile_open_memory(bytes, size, &options, &error), &error);
}

int close_input(struct sonde_profile *profile, int status)
{
    struct sonde_error error;
    print_new_warnings(profile);
    if (sonde_profile_failed(profile, &error))
        status = print_failure(&error);
    sonde_map_remove(&printed_warnings, (uintptr_t)profile);
    sonde_profile_close(profile);
    return status;
}
