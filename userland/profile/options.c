/* The command line. A new option is a function and a row of the table. */
#include "profile.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct option {
    char letter;
    const char *name;
    const char *value_name; /* null if it takes no value */
    void (*apply)(const char *value);
    const char *help;
};

struct request request = {.options = {.size = sizeof request.options}};

static _Noreturn void show_help(const char *value);

static void set_target(pid_t pid)
{
    if (request.pid && request.pid != pid)
        fail("give one target: -p PID or -a");
    request.pid = pid;
}

static void set_command(const char *value)
{
    if (request.command)
        fail("give one command");
    request.command = split_command(value);
}

static void set_pid(const char *value)
{
    set_target((pid_t)parse_number("a PID", value, 1, INT_MAX));
}

static void set_all(UNUSED const char *value)
{
    set_target(WHOLE_SYSTEM);
}

static void set_enable(UNUSED const char *value)
{
    request.actions |= ENABLE;
}

static void set_disable(UNUSED const char *value)
{
    request.actions |= DISABLE;
}

static void set_free(UNUSED const char *value)
{
    request.actions |= FREE;
}

static void set_wait(UNUSED const char *value)
{
    request.actions |= WAIT;
}

static void add_types(const char *value)
{
    request.options.event_mask |= parse_event_types(value);
    request.names_heap_events |=
        strncmp(value, "malloc", strlen("malloc")) == 0 || strstr(value, ",malloc");
}

static void set_rate(const char *value)
{
    request.options.rate_hz = parse_number("the rate", value, 1, SONDE_MAX_RATE_HZ);
}

static void set_buffer(const char *value)
{
    request.options.buffer_size =
        parse_size("--buffer", value, SONDE_MIN_BUFFER_SIZE, SONDE_MAX_BUFFER_SIZE);
}

static void set_depth(const char *value)
{
    request.options.depth = parse_number("--depth", value, 0, SONDE_MAX_DEPTH);
    request.options.flags &= ~SONDE_NO_STACKS;
    if (request.options.depth == 0)
        request.options.flags |= SONDE_NO_STACKS;
}

static void set_mode(const char *value)
{
    static const char *const modes[] = {
        [SONDE_FILL] = "fill", [SONDE_RING] = "ring", [SONDE_STREAM] = "stream", NULL};
    request.options.mode = parse_choice("--mode", value, modes);
    request.options.flags |= SONDE_MEANS_MODE;
}

static void set_unwind(const char *value)
{
    static const char *const methods[] = {"fp", "dwarf", NULL};
    static const char sized[] = "dwarf,";
    uint32_t *size = &request.options.stack_copy_size;
    request.options.flags |= SONDE_MEANS_UNWINDER;
    if (strncmp(value, sized, strlen(sized)) == 0)
        *size = parse_size("the stack copy", value + strlen(sized), 1024, SONDE_MAX_STACK_COPY);
    else
        *size = parse_choice("--unwind", value, methods) ? SONDE_DEFAULT_STACK_COPY : 0;
}

static void set_no_children(UNUSED const char *value)
{
    request.options.flags |= SONDE_NO_CHILDREN;
}

static void set_output(const char *value)
{
    request.output_path = value;
}

static void set_format(const char *value)
{
    static const char *const formats[] = {"json", "sonde", NULL};
    request.format = parse_choice("--format", value, formats) ? FORMAT_SONDE : FORMAT_JSON;
}

static void set_stat(UNUSED const char *value)
{
    request.prints_counters = true;
}

static void set_quiet(UNUSED const char *value)
{
    request.quiet = true;
}

static _Noreturn void show_types(UNUSED const char *value)
{
    print_event_types("\n");
    exit(0);
}

static const struct option options[] = {
    {'c', "command", "\"COMMAND\"", set_command, "run and profile a command, with its children"},
    {'p', "pid", "PID", set_pid, "target a running process"},
    {'a', "all", NULL, set_all, "target the whole system (root only)"},
    {'e', "enable", NULL, set_enable, "enable profiling of the target"},
    {'d', "disable", NULL, set_disable, "disable it"},
    {'f', "free", NULL, set_free, "free its buffer"},
    {'w', "wait", NULL, set_wait, "enable, wait for input, disable"},
    {'t', "type", "TYPE[,TYPE]", add_types, "record these events, or 'all' (sample)"},
    {'F', "frequency", "HZ", set_rate, "samples a second, 1 to 100000 (1000)"},
    {0, "buffer", "SIZE", set_buffer, "the kernel's buffer, 16K to 1G (4M)"},
    {0, "depth", "N", set_depth, "frames in a stack, 0 to 1024 (128)"},
    {0, "mode", "MODE", set_mode, "stream, fill (stop when full) or ring (keep newest)"},
    {0, "unwind", "METHOD", set_unwind, "fp, or dwarf[,SIZE] to copy the stack (fp)"},
    {0, "branches", "FORMAT", set_branches, "trace every branch: bts or pt, or pt:FUNCTION"},
    {0, "aux-size", "SIZE", set_aux_size, "the buffer for that trace, 16K to 32M (4M)"},
    {0, "probe", "FUNCTION", add_probe, "record its calls; with %return, result and time too"},
    {0, "provider", "SELECTION", add_providers, "record the events of NAME[:KEYWORDS[:LEVEL]],..."},
    {0, "sample-on", "COUNTER:N", set_sample_source, "a sample every N instructions or cycles"},
    {0, "stat", NULL, set_stat, "print each thread's time and counters at the end"},
    {0, "no-children", NULL, set_no_children, "leave out the target's children"},
    {'o', "output", "FILE", set_output, "write JSON here, or binary if it ends in .sonde"},
    {0, "format", "FORMAT", set_format, "json or sonde, whatever the file's name"},
    {'q', "quiet", NULL, set_quiet, "print only errors, and fail with status 125"},
    {0, "list", NULL, show_types, "list the event types"},
    {'h', "help", NULL, show_help, "print this"},
    {0},
};

static void show_help(UNUSED const char *value)
{
    puts("Usage: profile [OPTION]... -c \"COMMAND\"\n"
         "       profile [OPTION]... [-a] [--] PROGRAM [ARGUMENT]...\n"
         "       profile [OPTION]... -p PID | -a   -e | -d | -f | -w\n");
    for (const struct option *option = options; option->name; option++) {
        char letter[] = {'-', option->letter, ',', '\0'}, name[64];
        snprintf(name, sizeof name, "%s %s", option->name,
                 option->value_name ? option->value_name : "");
        printf("  %3s --%-18s %s\n", option->letter ? letter : "", name, option->help);
    }
    puts("\nExamples:\n"
         "  profile -c \"ls /bin\"                     writes ls_PID.profile\n"
         "  profile -t syscall,page_fault -o demo.sonde demo\n"
         "  profile -p 7 -w -o seven.json            records until you press Enter\n"
         "  profile -a -e --mode ring                later: profile -a -d -o last.sonde\n");
    printf("Event type can be one of: ");
    print_event_types(", ");
    exit(0);
}

/* Applies an option whose value is attached, or else is the next argument. */
static void apply(const struct option *option, const char *attached, char ***next)
{
    const char *typed = (*next)[-1];
    if (option->value_name && !attached && !(attached = *(*next)++))
        fail("%s needs a value: %s", typed, option->value_name);
    option->apply(attached);
}

static void read_long_option(const char *name, char ***next)
{
    size_t length = strcspn(name, "=");
    const struct option *option = options;
    while (option->name && (strncmp(option->name, name, length) != 0 || option->name[length]))
        option++;
    if (!option->name)
        fail("unknown option --%.*s; see profile --help", (int)length, name);
    if (name[length] && !option->value_name)
        fail("--%s takes no value", option->name);
    apply(option, name[length] ? name + length + 1 : NULL, next);
}

static void read_letters(const char *letters, char ***next)
{
    while (*letters) {
        const struct option *option = options;
        while (option->name && option->letter != *letters)
            option++;
        if (!option->name)
            fail("unknown option -%c; see profile --help", *letters);
        letters++;
        apply(option, *letters ? letters : NULL, next);
        if (option->value_name)
            return;
    }
}

static void check_request(void)
{
    unsigned actions = request.actions;
    if (!request.pid && !request.command)
        show_help(NULL);
    if (request.command && (request.pid > 0 || actions))
        fail("a command cannot be combined with -p, -e, -d, -f or -w");
    if (!request.command && (!actions || actions & (actions - 1))) {
        fputs("-p <PID> requires -e xor -d xor -w xor -f.\n", stderr);
        exit(failure_status());
    }
    if (request.prints_counters && !request.command && !request.output_path)
        fail("--stat needs a command, or -o with -d or -w");
    if (request.options.sample_source && request.options.rate_hz)
        fail("give -F or --sample-on, not both");
    if (request.output_path && actions & (ENABLE | FREE))
        fail("-e and -f write nothing; give -o to -d or -w");
}

static void fill_in_defaults(void)
{
    if (!request.options.event_mask || request.options.sample_source)
        request.options.event_mask |= SONDE_MASK(SONDE_SAMPLE);
    request.options.event_mask |= SONDE_MASK(SONDE_SIGNPOST);
    if (!(request.options.flags & SONDE_MEANS_MODE) && (request.command || request.output_path))
        request.options.mode = SONDE_STREAM;
}

void read_command_line(char **argv)
{
    char **next = argv + 1;
    while (*next && (*next)[0] == '-' && (*next)[1]) {
        const char *argument = *next++;
        if (strcmp(argument, "--") == 0)
            break;
        if (argument[1] == '-')
            read_long_option(argument + 2, &next);
        else
            read_letters(argument + 1, &next);
    }
    if (*next && request.command)
        fail("unexpected '%s': -c takes the whole command in quotes", *next);
    if (*next)
        request.command = next;
    check_request();
    fill_in_defaults();
}
