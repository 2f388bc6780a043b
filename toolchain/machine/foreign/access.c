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

static bool begins_panic(const char *name)
{
    static const char *const names[] = {"panic",   "kpanic", "_panic",
                                        "k_panic", "panicf", "kernel_panic"};
    for (size_t i = 0; i < SONDE_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return strstr(name, "rust_begin_unwind");
}

/* A kernel that panics may make QEMU exit at once. So the log is also to have the registers as the
 * panic begins, which costs nothing until then. */
static bool log_start_of_panic(struct run *run)
{
    const struct binary *kernel = run->binaries.files.items;
    struct sonde_elf_symbol symbol;
    for (size_t at = 0;
         kernel && kernel->elf && sonde_elf_next_symbol(kernel->elf, &at, &symbol);) {
        if (symbol.is_function && begins_panic(symbol.name)) {
            emulator_option(&run->emulator, "-dfilter", "0x%" PRIx64 "+1",
                            symbol.address + kernel->slide);
            return true;
        }
    }
    return false;
}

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
        run->logs_panic = log_start_of_panic(run);
        emulator_add(emulator, "-d", run->logs_panic ? "int,cpu" : "int", NULL);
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
    /* A guest that faults without end can write its log faster than this reads it. */
    if ((uint64_t)status.st_size - start > 16 * MIB && run->qmp.socket >= 0)
        run_pause(run);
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

static uint64_t ask_for_host_address(struct run *run, uint64_t address)
{
    struct sonde_buffer answer = {0};
    char *command = sonde_format("gpa2hva 0x%" PRIx64, address);
    qmp_monitor(&run->qmp, command, &answer, NULL);
    const char *place = strstr(sonde_buffer_text(&answer), " is 0x");
    uint64_t host_address = place ? strtoull(place + strlen(" is "), NULL, 16) : 0;
    free(command);
    sonde_buffer_free(&answer);
    return host_address;
}

/* The line is as in "  20000000-203fffff (prio 0, ram): NAME @OFFSET". */
static void add_region(struct run *run, const char *line)
{
    struct ram *ram = &run->ram;
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (*rest != '-' || !(strstr(rest, ", ram)") || strstr(rest, ", rom")) ||
        ram_has_region(ram, address))
        return;
    struct kept_region region = {.address = address,
                                 .size = strtoull(rest + 1, NULL, 16) - address + 1};
    if (ram->is_shared && strstr(rest, RAM_NAME)) {
        region.offset = strchr(rest, '@') ? strtoull(strchr(rest, '@') + 1, NULL, 16) : 0;
        SONDE_APPEND(ram->regions, region);
    } else if (!ram->is_shared && ram->size + region.size <= MOST_KEPT_RAM &&
               !strstr(rest, ", romd)") &&
               (region.host_address = ask_for_host_address(run, address))) {
        ram_add_region(ram, region);
    }
}

/* A port's recording must outlast any exit, and the stack a panic's exit or a lockup. */
void run_keep_memory(struct run *run)
{
    struct sonde_buffer tree = {0};
    bool needs_stack = run->logs_panic || strcmp(run->qemu.target, "arm") == 0 ||
                       (run->binaries.files.count && run->binaries.files.items[0].elf &&
                        run->binaries.files.items[0].elf->cpu == &sonde_cpu_arm);
    if (!needs_stack && (run->ram.is_shared || !run->shares_ram))
        return;
    qmp_monitor(&run->qmp, "info mtree -f", &tree, NULL);
    for (char *line = sonde_buffer_text(&tree), *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        add_region(run, line);
    }
    sonde_buffer_free(&tree);
    if (!run->ram.is_shared)
        ram_keep(&run->ram, run->emulator.pid);
}
