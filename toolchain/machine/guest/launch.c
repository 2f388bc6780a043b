/* QEMU's command line for the reference kernel. Every file on it is a descriptor without a name,
 * so nothing is left behind however sonde ends. */
#include "machine/guest/launch.h"

#include "base/file.h"
#include "machine/system.h"
#include "machine/tracer/tracer.h"

#include <fcntl.h>
#include <inttypes.h>

#define SPARE_MEMORY (512 * MIB)
#define LEAST_SPARE_MEMORY (8 * MIB)

enum {
    READ_END,
    WRITE_END
};

static bool add_memory(struct guest *guest, uint64_t wanted, uint64_t staged,
                       struct sonde_error *error)
{
    /* In large steps, so that a slightly larger program does not get a different machine. */
    uint64_t size = wanted ? wanted : SPARE_MEMORY * (1 + 4 * staged / SPARE_MEMORY);
    size = (size + MIB - 1) / MIB * MIB;
    if (size < staged + LEAST_SPARE_MEMORY)
        return sonde_fail(error, "--memory is too small: this guest needs over %" PRIu64 "M",
                          (staged + LEAST_SPARE_MEMORY) / MIB);
    emulator_option(&guest->emulator, "-m", "%" PRIu64 "M", size / MIB);
    return ram_share(&guest->ram, size, &guest->emulator, error);
}

static void add_machine(struct emulator *emulator, const struct guest_settings *settings,
                        const struct staging *staging)
{
    for (const char *const *word = staging->board->command; *word; word++)
        emulator_add(emulator, *word, NULL);
    emulator_add(emulator, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
                 "-nic", "none", NULL);
    emulator_option(emulator, "-smp", "%" PRIu64, settings->cpus);
    if (!settings->uses_wall_clock)
        emulator_count_instructions(emulator);
    emulator_add(emulator, "-kernel", staging->kernel, NULL);
    emulator_option(emulator, "-initrd", "/dev/fd/%d",
                    emulator_lend(emulator, staging->archive.file));
    emulator_option(emulator, "-append", "clock=%s%s%s",
                    settings->uses_wall_clock ? "wall" : "instructions",
                    settings->kernel_arguments ? " " : "",
                    settings->kernel_arguments ? settings->kernel_arguments : "");
    emulator_add(emulator, "-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
                 NULL);
}

/* QEMU drops a virtio console's bytes when a pipe is full, but waits for the device's log. So the
 * log is the link: it loses nothing, and a slow host holds the guest still. */
static void add_link(struct emulator *emulator, int pipe)
{
    emulator_option(emulator, "-chardev", "null,id=link,logappend=on,logfile=/dev/fd/%d",
                    emulator_lend(emulator, pipe));
    emulator_add(emulator, "-device", "virtconsole,chardev=link", NULL);
}

static bool add_tracer(struct emulator *emulator, const struct guest_settings *settings,
                       struct sonde_error *error)
{
    struct qemu_facts qemu;
    emulator_add(emulator, "-accel", "tcg,thread=single", NULL);
    command_line_describe(emulator, &qemu);
    command_line_ask_version(&qemu);
    return tracer_load(settings->tracer, emulator, &qemu, settings->own_name, error);
}

bool guest_launch(struct guest *guest, const struct guest_settings *settings,
                  const struct staging *staging, struct sonde_error *error)
{
    int link[2] = {-1, -1}, console[2] = {-1, -1}, keyboard[2] = {-1, -1};
    *guest = (struct guest){.ram.file = -1, .complaints = host_memory_file(error)};
    add_machine(&guest->emulator, settings, staging);
    bool started = guest->complaints >= 0 && host_pipe(link, error) && host_pipe(console, error) &&
                   host_pipe(keyboard, error) &&
                   add_memory(guest, settings->memory, staging->archive.size, error) &&
                   (!settings->tracer || add_tracer(&guest->emulator, settings, error));
    if (started) {
        add_link(&guest->emulator, link[WRITE_END]);
        fcntl(keyboard[WRITE_END], F_SETFL, O_NONBLOCK);
        const int streams[] = {keyboard[READ_END], console[WRITE_END], guest->complaints};
        started = emulator_start(&guest->emulator, streams, error);
    }
    guest->link = link[READ_END];
    guest->console = console[READ_END];
    guest->keyboard = keyboard[WRITE_END];
    host_close(&link[WRITE_END]);
    host_close(&console[WRITE_END]);
    host_close(&keyboard[READ_END]);
    return started;
}

void guest_end(struct guest *guest)
{
    emulator_end(&guest->emulator);
    host_close(&guest->ram.file);
    host_close(&guest->link);
    host_close(&guest->console);
    host_close(&guest->keyboard);
    host_close(&guest->complaints);
}
