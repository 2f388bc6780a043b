/* The ways into a run's QEMU beside its monitor: the gdb stub, the log of traps, and its memory. */
#include "machine/foreign/driver.h"

#include "base/text.h"
#include "machine/system.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a sampler, the log would soon be most of what it measures. */
#define MOST_LOG_PER_LOOK (64 * 1024)
#define MOST_KEPT_RAM (1024 * MIB)

bool run_add_access(struct run *run, struct sonde_error *error)
{
    struct emulator *emulator = &run->emulator;
    if (!command_line_has_debugger(emulator))
        command_line_keep_semihosting(emulator);
    /* QEMU has one log, and a user who has asked for it keeps it. */
    run->has_trap_log = !run->qemu.uses_kvm && !emulator_has_option(emulator, "-d") &&
                        !emulator_has_option(emulator, "-D") &&
                        !emulator_has_option(emulator, "-trace");
    if (run->has_trap_log) {
        if ((run->trap_log = host_memory_file(error)) < 0)
            return false;
        emulator_add(emulator, "-d", "int", NULL);
        emulator_option(emulator, "-D", "/dev/fd/%d", emulator_lend(emulator, run->trap_log));
    } else {
        run->streams.traps = &run->traps;
    }
    return command_line_add_socket(emulator, "sonde-gdb", run->stub, error);
}

bool run_attach_debugger(struct run *run, struct sonde_error *error)
{
    if (run->has_debuggee)
        return !run->debuggee.gdb.is_lost || sonde_fail(error, "QEMU's gdb stub has gone");
    struct sonde_buffer ignored = {0};
    bool is_served = qmp_monitor(&run->qmp, "gdbserver chardev:sonde-gdb", &ignored, error);
    bool is_refused = is_served && strstr(sonde_buffer_text(&ignored), "not open");
    sonde_buffer_free(&ignored);
    if (!is_served || is_refused)
        return is_served ? sonde_fail(error, "QEMU refuses to start its gdb stub") : false;
    int socket = run->stub[0];
    run->stub[0] = -1;
    run->has_debuggee = true;
    return debuggee_open(&run->debuggee, socket, error);
}

void run_read_trap_log(struct run *run)
{
    static uint8_t bytes[HOST_READ_SIZE];
    struct stat status;
    if (run->trap_log < 0 || fstat(run->trap_log, &status) != 0)
        return;
    uint64_t start = run->trap_log_position, faults = run->traps.faults;
    for (ssize_t size = 1; size > 0 && run->trap_log_position < (uint64_t)status.st_size;) {
        size = SONDE_MAX(pread(run->trap_log, bytes, sizeof bytes, run->trap_log_position), 0);
        traps_read(&run->traps, sonde_bytes_of(bytes, size));
        run->trap_log_position += size;
    }
    if (run->trap_log_position > start)
        host_discard(run->trap_log, run->trap_log_position);
    const struct trap_history *history = traps_of(&run->traps, run->traps.last_cpu);
    bool is_storm = history &&
                    history->items[history->count - 1].count >= run->traps.faults - faults &&
                    run->traps.faults > faults;
    bool is_busy = run->trap_log_position - start > MOST_LOG_PER_LOOK && !is_storm;
    run->busy_looks = is_busy ? run->busy_looks + 1 : 0;
    if (run->is_stepped && run->has_trap_log && run->busy_looks > 2 && !run->outcome->is_decided) {
        struct sonde_buffer ignored = {0};
        qmp_monitor(&run->qmp, "log none", &ignored, NULL);
        sonde_buffer_free(&ignored);
        traps_free(&run->traps);
        run->traps = (struct traps){0};
        run->streams.traps = &run->traps;
        run->has_trap_log = false;
        host_close(&run->trap_log);
    }
}

/* Each line of the flat view is as in "  20000000-203fffff (prio 0, ram): name". */
static void list_memory(struct run *run)
{
    struct sonde_buffer tree = {0}, answer = {0};
    qmp_monitor(&run->qmp, "info mtree -f", &tree, NULL);
    for (char *line = sonde_buffer_text(&tree), *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        char *rest;
        uint64_t first = strtoull(line, &rest, 16),
                 size = strtoull(rest + (*rest == '-'), NULL, 16) - first + 1;
        if (*rest != '-' || !(strstr(rest, ", ram)") || strstr(rest, ", rom")) ||
            run->ram.size + size > MOST_KEPT_RAM)
            continue;
        char *command = sonde_format("gpa2hva 0x%" PRIx64, first);
        answer.count = 0;
        qmp_monitor(&run->qmp, command, &answer, NULL);
        const char *place = strstr(sonde_buffer_text(&answer), " is 0x");
        if (place)
            ram_add_region(&run->ram, first, size, strtoull(place + strlen(" is "), NULL, 16));
        free(command);
    }
    sonde_buffer_free(&tree);
    sonde_buffer_free(&answer);
}

/* A port's recording must outlast any exit, and a Cortex-M's stack a lockup. */
void run_keep_memory(struct run *run)
{
    const struct sonde_elf *kernel =
        run->binaries.files.count ? run->binaries.files.items[0].elf : NULL;
    bool is_arm = kernel ? kernel->cpu == &sonde_cpu_arm : strcmp(run->qemu.target, "arm") == 0;
    if (run->ram.file >= 0 || !(run->shares_ram || is_arm))
        return;
    list_memory(run);
    ram_keep(&run->ram, run->emulator.pid);
}
