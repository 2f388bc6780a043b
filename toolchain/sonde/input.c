/* The options that say what to read, and opening an input by them. */
#include "sonde/input.h"

#include "base/map.h"
#include "base/text.h"
#include "sonde/type_names.h"

#include <limits.h>
#include <unistd.h>

struct number_list {
    uint64_t *items;
    size_t count, capacity;
};

static struct text_list elf_files;
static const char *sysroot;
static unsigned recording;
static const char *const type_choices[] = {EVENT_TYPE_NAMES "lost", NULL};
static uint64_t types;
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
         "take names from this program, library, kernel or nm listing; repeatable", option_list,
         &elf_files, NULL},
        {"sysroot", 0, "DIR", "look for the guest's files under DIR", option_text, &sysroot, NULL},
        {"recording", 0, "N",
         "read the Nth of several recordings in a log or RAM image, not the last", parse_recording,
         &recording, NULL},
        {0},
    },
};

const struct option_group event_options = {
    "Events",
    (const struct option[]){
        {"event", 'e', "TYPE", "use events of this type, such as sample, syscall or page_fault",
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
    return (struct sonde_open_options){elf_files.items, elf_files.count, sysroot, recording};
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

struct sonde_profile *open_input(const char *path)
{
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
        print_note("reading standard input; Ctrl-D ends it");
    struct sonde_open_options options = input_settings();
    struct sonde_error error;
    struct sonde_profile *profile = sonde_profile_open(path, &options, &error);
    if (!profile) {
        print_failure(&error);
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
