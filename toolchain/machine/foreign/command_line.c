/* Reads and extends a QEMU command line. */
#include "machine/foreign/command_line.h"

#include "base/program.h"
#include "base/text.h"
#include "machine/system.h"

#include <stdio.h>

#define DEFAULT_RAM (128 * MIB)

static bool has_any(const struct emulator *emulator, const char *const *options)
{
    while (*options && !emulator_has_option(emulator, *options))
        options++;
    return *options;
}

static const char *without(const char *text, const char *start)
{
    return sonde_starts_with(text, start) ? text + strlen(start) : text;
}

/* The value of an option's next use from *position on, or NULL. */
static const char *next_value(const struct emulator *emulator, const char *option, size_t *position)
{
    for (; *position + 1 < emulator->arguments.count; ++*position)
        if (is_qemu_option(emulator->arguments.items[*position], option))
            return emulator->arguments.items[++*position];
    return NULL;
}

/* What follows `key`, such as "shift=", in the last use of an option that has it; or NULL. With an
 * empty key, a use's first part, if that has no key. It runs on to the next comma. */
static const char *setting(const struct emulator *emulator, const char *option, const char *key)
{
    const char *found = NULL, *part;
    for (size_t at = 1; (part = next_value(emulator, option, &at));) {
        if (!*key && part[strcspn(part, ",=")] != '=')
            found = part;
        for (; *key && part; part = strchr(part, ',') ? strchr(part, ',') + 1 : NULL)
            if (sonde_starts_with(part, key))
                found = part + strlen(key);
    }
    return found;
}

/* For the setting whose key may be left out. */
static const char *main_setting(const struct emulator *emulator, const char *option,
                                const char *key)
{
    const char *value = setting(emulator, option, key);
    return value ? value : setting(emulator, option, "");
}

static bool begins(const char *value, const char *start)
{
    return value && sonde_starts_with(value, start);
}

static bool is_off(const char *value)
{
    return begins(value, "off") || begins(value, "no") || begins(value, "false");
}

bool is_qemu_program(const char *name)
{
    return sonde_starts_with(name, "qemu-system-") || strcmp(name, "qemu-kvm") == 0;
}

bool command_line_only_asks(char **words)
{
    for (const char *before = *words++; *words; before = *words++) {
        const char *word = *words, *last_part = strrchr(word, ',') ? strrchr(word, ',') + 1 : word;
        bool is_value = !is_qemu_option(before, "-append") && !is_qemu_option(before, "-name");
        if (is_qemu_option(word, "-version") || is_qemu_option(word, "-help") ||
            is_qemu_option(word, "-h") || strstr(word, "dumpdtb=") ||
            (is_value && (!strcmp(last_part, "help") || !strcmp(last_part, "?"))))
            return true;
    }
    return false;
}

static unsigned count_cpus(const struct emulator *emulator)
{
    static const char *const factors[] = {"sockets=", "clusters=", "dies=", "cores=", "threads="};
    const char *count = main_setting(emulator, "-smp", "cpus=");
    unsigned product = 1;
    for (size_t i = 0; i < SONDE_COUNT(factors); i++)
        if (setting(emulator, "-smp", factors[i]))
            product *= strtoul(setting(emulator, "-smp", factors[i]), NULL, 0);
    return count ? strtoul(count, NULL, 0) : product;
}

static bool uses_hardware(const struct emulator *emulator)
{
    const char *choices[] = {setting(emulator, "-machine", "accel="),
                             setting(emulator, "-M", "accel="),
                             next_value(emulator, "-accel", &(size_t){1})};
    for (size_t i = 0; i < SONDE_COUNT(choices); i++)
        if (choices[i])
            return !begins(without(choices[i], "accel="), "tcg");
    return emulator_has_option(emulator, "-enable-kvm");
}

bool command_line_take_turns(struct emulator *emulator)
{
    if (setting(emulator, "-machine", "accel=") || setting(emulator, "-M", "accel="))
        return false;
    for (size_t i = 1; i + 1 < emulator->arguments.count; i++) {
        char **value = &emulator->arguments.items[i + 1];
        if (!is_qemu_option(value[-1], "-accel"))
            continue;
        char *longer = sonde_format("%s,thread=single", *value);
        free(*value);
        *value = longer;
        return true;
    }
    emulator_add(emulator, "-accel", "tcg,thread=single", NULL);
    return true;
}

void command_line_describe(const struct emulator *emulator, struct qemu_facts *facts)
{
    facts->program = emulator->arguments.items[0];
    const char *name = sonde_base_name(facts->program);
    snprintf(facts->target, sizeof facts->target, "%s",
             strcmp(name, "qemu-kvm") == 0 ? "x86_64" : without(name, "qemu-system-"));
    facts->cpus = count_cpus(emulator);
    facts->uses_kvm = uses_hardware(emulator);
    facts->is_multithreaded = begins(setting(emulator, "-accel", "thread="), "multi");
    const char *shift = main_setting(emulator, "-icount", "shift=");
    facts->has_icount = shift;
    facts->icount_shift = !shift || begins(shift, "auto") ? -1 : (int)strtol(shift, NULL, 0);
    facts->skips_idle_time = shift && is_off(setting(emulator, "-icount", "sleep="));
    facts->repeats = facts->icount_shift >= 0 && facts->skips_idle_time && facts->cpus == 1;
}

void command_line_ask_version(struct qemu_facts *facts)
{
    static const char label[] = " version ";
    struct sonde_buffer answer = {0};
    const char *const arguments[] = {facts->program, "-version", NULL};
    sonde_run_program(&(struct sonde_program){.arguments = arguments, .output = &answer}, NULL);
    char *number = strstr(sonde_buffer_text(&answer), label);
    if (number) {
        facts->major = strtoul(number + strlen(label), &number, 0);
        facts->minor = strtoul(number + (*number == '.'), NULL, 0);
    }
    sonde_buffer_free(&answer);
}

bool command_line_add_socket(struct emulator *emulator, const char *name, int ends[2],
                             struct sonde_error *error)
{
    if (!host_socket_pair(ends, error))
        return false;
    emulator_option(emulator, "-chardev", "socket,id=%s,fd=%d", name,
                    emulator_lend(emulator, ends[1]));
    return true;
}

/* Whether some word names the standard streams, and also has `detail`. */
static bool names_stdio(const struct emulator *emulator, const char *detail)
{
    for (size_t i = 1; i < emulator->arguments.count; i++) {
        const char *word = emulator->arguments.items[i], *backend = without(word, "mon:");
        if ((!strcmp(backend, "stdio") || sonde_starts_with(backend, "stdio,")) &&
            strstr(word, detail))
            return true;
    }
    return false;
}

/* Sonde's own monitor would otherwise displace the one that -nographic shares the console with. */
void command_line_show_console(struct emulator *emulator)
{
    bool is_text = emulator_has_option(emulator, "-nographic");
    if (!names_stdio(emulator, "") &&
        !has_any(emulator, (const char *[]){"-serial", "-nodefaults", NULL}))
        emulator_add(emulator, "-serial", is_text ? "mon:stdio" : "stdio", NULL);
    /* Left to itself, QEMU would fail, or start a VNC server. */
    if (!is_text && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") &&
        !has_any(emulator, (const char *[]){"-display", "-vnc", "-spice", NULL}))
        emulator_add(emulator, "-display", "none", NULL);
}

bool command_line_reads_input(const struct emulator *emulator)
{
    return names_stdio(emulator, "");
}

bool command_line_multiplexes(const struct emulator *emulator)
{
    return names_stdio(emulator, "mon:") || names_stdio(emulator, "signal=off");
}

void command_line_keep_semihosting(struct emulator *emulator)
{
    bool is_wanted = emulator_has_option(emulator, "-semihosting") ||
                     (emulator_has_option(emulator, "-semihosting-config") &&
                      !is_off(setting(emulator, "-semihosting-config", "enable=")));
    if (is_wanted && !begins(setting(emulator, "-semihosting-config", "target="), "native"))
        emulator_add(emulator, "-semihosting-config", "target=native", NULL);
}

bool command_line_has_debugger(const struct emulator *emulator)
{
    return has_any(emulator, (const char *[]){"-s", "-gdb", NULL});
}

const char *command_line_serial_file(const struct emulator *emulator)
{
    static const char *const options[] = {"-serial", "-debugcon"};
    for (size_t i = 0; i < SONDE_COUNT(options); i++) {
        const char *value;
        for (size_t at = 1; (value = next_value(emulator, options[i], &at));)
            if (sonde_starts_with(value, "file:"))
                return without(value, "file:");
    }
    return NULL;
}

static bool has_plain_board(const struct emulator *emulator)
{
    static const char *const options[] = {"-machine", "-M"};
    static const char *const boards[] = {"pc", "q35", "microvm", "virt"};
    const char *program = emulator->arguments.items[0], *value;
    bool is_plain = strstr(program, "qemu-system-x86_64") || strstr(program, "qemu-system-i386");
    for (size_t i = 0; i < SONDE_COUNT(options); i++) {
        for (size_t at = 1; (value = next_value(emulator, options[i], &at));) {
            const char *board = without(value, "type=");
            size_t length = strcspn(board, ",-");
            if (strstr(value, "memory-backend"))
                return false;
            is_plain = false;
            for (size_t known = 0; known < SONDE_COUNT(boards); known++)
                is_plain |=
                    length == strlen(boards[known]) && sonde_starts_with(board, boards[known]);
        }
    }
    return is_plain;
}

uint64_t command_line_shareable_ram(const struct emulator *emulator)
{
    if (!has_plain_board(emulator) ||
        has_any(emulator, (const char *[]){"-numa", "-mem-path", "-readconfig", NULL}))
        return 0;
    uint64_t size = DEFAULT_RAM;
    const char *value;
    for (size_t at = 1; (value = next_value(emulator, "-m", &at));) {
        value = without(value, "size=");
        if (sonde_parse_number(value, &size))
            size *= MIB;
        else if (!sonde_parse_size(value, &size))
            size = 0;
    }
    return size % MIB == 0 ? size : 0;
}
