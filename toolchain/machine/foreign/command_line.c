/* Reads and extends a QEMU command line. */
#include "machine/foreign/command_line.h"

#include "base/text.h"
#include "machine/system.h"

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

void command_line_adopt(struct emulator *emulator, char **words)
{
    for (; *words; words++)
        emulator_add(emulator, *words, NULL);
    /* Left to itself, QEMU would fail, or start a VNC server. */
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") &&
        !has_any(emulator, (const char *[]){"-display", "-nographic", "-vnc", "-spice", NULL}))
        emulator_add(emulator, "-display", "none", NULL);
}

bool command_line_add_socket(struct emulator *emulator, const char *name, int ends[2],
                             struct sonde_error *error)
{
    if (emulator_has_option(emulator, "-daemonize"))
        return sonde_fail(error, "sonde must stay QEMU's parent: leave out -daemonize");
    if (!host_socket_pair(ends, error))
        return false;
    emulator_option(emulator, "-chardev", "socket,id=%s,fd=%d", name,
                    emulator_lend(emulator, ends[1]));
    return true;
}

void command_line_show_serial(struct emulator *emulator)
{
    for (size_t i = 1; i < emulator->arguments.count; i++)
        if (strstr(emulator->arguments.items[i], "stdio"))
            return;
    if (!has_any(emulator, (const char *[]){"-serial", "-nographic", "-nodefaults", NULL}))
        emulator_add(emulator, "-serial", "stdio", NULL);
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
