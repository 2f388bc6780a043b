/* Gathers the options for the guest's `profile`, and checks what can be checked before a boot. */
#include "sonde/recording_options.h"

#include "base/text.h"
#include "calls.h"
#include "selection.h"
#include "sonde/type_names.h"

#include <inttypes.h>

struct text_list profile_arguments;

struct range {
    uint64_t least, most;
};

static bool pass_on(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)error;
    SONDE_APPEND(profile_arguments, option->letter ? sonde_format("-%c", option->letter)
                                                   : sonde_format("--%s", option->name));
    if (text)
        SONDE_APPEND(profile_arguments, text);
    return true;
}

static bool pass_within(const struct option *option, uint64_t value, struct sonde_error *error)
{
    const struct range *range = option->target;
    if (value < range->least || value > range->most)
        return sonde_fail(error, "%" PRIu64 " is not from %" PRIu64 " to %" PRIu64, value,
                          range->least, range->most);
    return pass_on(option, sonde_format("%" PRIu64, value), error);
}

static bool pass_number(const struct option *option, const char *text, struct sonde_error *error)
{
    uint64_t value;
    return option_number(&(struct option){.target = &value}, text, error) &&
           pass_within(option, value, error);
}

static bool pass_size(const struct option *option, const char *text, struct sonde_error *error)
{
    uint64_t value;
    return option_size(&(struct option){.target = &value}, text, error) &&
           pass_within(option, value, error);
}

static bool pass_choice(const struct option *option, const char *text, struct sonde_error *error)
{
    return find_choice(option->choices, text, error) >= 0 && pass_on(option, text, error);
}

static bool pass_unwinding(const struct option *option, const char *text, struct sonde_error *error)
{
    return (sonde_starts_with(text, "dwarf,") ? pass_on : pass_choice)(option, text, error);
}

static bool pass_branches(const struct option *option, const char *text, struct sonde_error *error)
{
    char *format = sonde_duplicate(text, strcspn(text, ":"));
    bool is_known = find_choice(option->choices, format, error) >= 0;
    free(format);
    return is_known && pass_on(option, text, error);
}

static const char *const type_choices[] = {"all", EVENT_TYPE_NAMES NULL};

/* The message begins with the words of `profile`'s own. */
static bool check_type(const struct option *option, const char *name, struct sonde_error *error)
{
    if (find_choice(option->choices, name, error) < 0)
        return sonde_fail_within(error, "Unknown event type '%s' specified", name);
    return sonde_mask_named(name, strlen(name)) ||
           sonde_fail(error, "no kernel records %s events", name);
}

static bool pass_types(const struct option *option, const char *text, struct sonde_error *error)
{
    return parse_each(check_type, option, text, error) && pass_on(option, text, error);
}

static bool pass_providers(const struct option *option, const char *text, struct sonde_error *error)
{
    struct sonde_selection selection;
    struct sonde_part part;
    if (!sonde_read_selection(text, &selection, &part))
        return sonde_fail(error, SONDE_MISTAKE_FORMAT, SONDE_MISTAKE_ARGUMENTS(part));
    return pass_on(option, text, error);
}

static bool pass_counter(const struct option *option, const char *text, struct sonde_error *error)
{
    const char *colon = strchr(text, ':');
    uint64_t period;
    if (!sonde_starts_with(text, "instructions:") && !sonde_starts_with(text, "cycles:"))
        return sonde_fail(error, "'%s' is not instructions:N or cycles:N", text);
    if (!option_number(&(struct option){.target = &period}, colon + 1, error))
        return false;
    if (period < SONDE_MIN_SAMPLE_PERIOD || period > UINT32_MAX)
        return sonde_fail(error, "the period is from %d to %" PRIu32, SONDE_MIN_SAMPLE_PERIOD,
                          UINT32_MAX);
    return pass_on(option, text, error);
}

const struct option_group recording_options = {
    "What to record",
    (const struct option[]){
        {"type", 't', "TYPE", "an event type, a list such as sample,syscall, or all; repeatable",
         pass_types, NULL, type_choices},
        {"frequency", 'F', "HZ", "samples a second, 1 to 100000 (default 1000)", pass_number,
         &(struct range){1, SONDE_MAX_RATE_HZ}, NULL},
        {"all", 'a', NULL, "the whole system, idle time included", pass_on, NULL, NULL},
        {"buffer", 0, "SIZE", "the buffer in the guest, 16K to 1G (default 4M)", pass_size,
         &(struct range){SONDE_MIN_BUFFER_SIZE, SONDE_MAX_BUFFER_SIZE}, NULL},
        {"depth", 0, "N", "frames in a stack, 0 to 1024 (default 128)", pass_number,
         &(struct range){0, SONDE_MAX_DEPTH}, NULL},
        {"mode", 0, "MODE", "stream (the default), fill (stop when full) or ring (keep the newest)",
         pass_choice, NULL, (const char *const[]){"stream", "fill", "ring", NULL}},
        {"unwind", 0, "METHOD",
         "fp (frame pointers, the default), or dwarf[,SIZE] to copy the stack", pass_unwinding,
         NULL, (const char *const[]){"fp", "dwarf", NULL}},
        {"branches", 0, "FORMAT",
         "trace every branch (x86-64) as bts or pt; with pt:FUNCTION, only in its calls",
         pass_branches, NULL, (const char *const[]){"bts", "pt", NULL}},
        {"aux-size", 0, "SIZE", "the buffer for that trace, 16K to 32M (default 4M)", pass_size,
         &(struct range){SONDE_MIN_BUFFER_SIZE, SONDE_MAX_AUX_SIZE}, NULL},
        {"probe", 0, "FUNCTION",
         "record each call of [PLACE:]FUNCTION; with %return, its result and time; repeatable",
         pass_on, NULL, NULL},
        {"provider", 0, "SELECTION",
         "providers' events: NAME[:HEX_KEYWORDS[:LEVEL]],...; repeatable", pass_providers, NULL,
         NULL},
        {"sample-on", 0, "COUNTER:N",
         "sample every N instructions or cycles, not by time (riscv64)", pass_counter, NULL, NULL},
        {"stat", 0, NULL, "print each thread's time and counters at the end", pass_on, NULL, NULL},
        {"no-children", 0, NULL, "leave out the program's children", pass_on, NULL, NULL},
        {0},
    },
};
