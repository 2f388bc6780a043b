/* Starts, advances and ends a run. */
#include "machine/foreign/driver.h"

#include "base/file.h"
#include "machine/system.h"
#include "machine/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(struct run *run, const struct sonde_error *error)
{
    outcome_fail(run->outcome, error);
    return false;
}

static bool check_command(const struct run *run, struct sonde_error *error)
{
    if (emulator_has_option(&run->emulator, "-daemonize"))
        return sonde_fail(error, "sonde must stay QEMU's parent: leave out -daemonize");
    if (steps_find(&run->steps, 0, STEP_SEND) && !command_line_reads_input(&run->emulator))
        return sonde_fail(error, "--send needs the guest's console on QEMU's standard input: give "
                                 "QEMU -serial stdio or -nographic");
    return true;
}

bool run_prepare(struct run *run)
{
    struct sonde_error error;
    struct emulator *emulator = &run->emulator;
    run->qmp.socket = run->ram.file = run->trap_log = run->stub[0] = run->stub[1] = -1;
    run->debuggee.gdb.socket = -1;
    if (!launcher_start(&run->launcher, run->own_name, run->command, emulator, run->outcome))
        return false;
    command_line_show_console(emulator);
    command_line_describe(emulator, &run->qemu);
    command_line_ask_version(&run->qemu);
    /* Before 8.1, -icount lets one CPU run until the next timer, and can starve another for good.
     */
    bool would_starve = run->qemu.cpus > 1 && !run->qemu.has_icount &&
                        run->qemu.major * 100 + run->qemu.minor < 801;
    if (run->wants_instruction_clock && !run->qemu.uses_kvm && !run->qemu.is_multithreaded &&
        !(would_starve && command_line_take_turns(emulator)))
        emulator_count_instructions(emulator);
    command_line_describe(emulator, &run->qemu);
    if (run->spares_disks)
        emulator_add(emulator, "-snapshot", NULL);
    /* The command may have built the kernel only now. */
    return (check_command(run, &error) &&
            (!run->elf_file_count ||
             binaries_open(&run->binaries, run->elf_files, run->elf_file_count, &error))) ||
           fail(run, &error);
}

static bool start_emulator(struct run *run, struct sonde_error *error)
{
    struct emulator *emulator = &run->emulator;
    int monitor[2] = {-1, -1}, streams[3] = {-1, -1, -1};
    /* Some ways to power off end QEMU at once, and only shared memory outlasts that. */
    uint64_t ram_size = run->shares_ram ? command_line_shareable_ram(emulator) : 0;
    emulator_add(emulator, "-S", "-no-reboot", "-no-shutdown", "-qmp", "chardev:sonde-qmp", NULL);
    bool started =
        streams_open(&run->streams, run->launcher.descriptors, streams, run->outcome, error) &&
        (!ram_size || ram_share(&run->ram, ram_size, emulator, error)) &&
        run_add_access(run, error) &&
        command_line_add_socket(emulator, "sonde-qmp", monitor, error) &&
        emulator_start(emulator, streams, error);
    for (size_t i = 0; i < SONDE_COUNT(streams); i++)
        host_close(&streams[i]);
    host_close(&monitor[1]);
    host_close(&run->stub[1]);
    run->qmp.socket = monitor[0];
    return started;
}

static void follow_serial_file(struct run *run)
{
    const char *path = command_line_serial_file(&run->emulator);
    const int *folder = run->emulator.folder;
    struct stat status;
    if (path && fstatat(folder ? *folder : AT_FDCWD, path, &status, 0) == 0 &&
        S_ISREG(status.st_mode))
        run->streams.sources[FROM_FILE].descriptor =
            openat(folder ? *folder : AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

bool run_start(struct run *run)
{
    struct sonde_error error;
    /* With -S and a stub of their own, the user's debugger is what starts the guest. */
    run->is_running = emulator_has_option(&run->emulator, "-S") && !run->is_stepped &&
                      command_line_has_debugger(&run->emulator);
    if (!start_emulator(run, &error)) {
        qmp_close(&run->qmp);
        return fail(run, &error);
    }
    /* QEMU greets before it has built the machine, and answers only after. */
    if (!qmp_open(&run->qmp, run->qmp.socket, NULL) ||
        !qmp_ask(&run->qmp, "query-status", &(struct qmp_message){0}, NULL)) {
        qmp_close(&run->qmp);
        streams_drain(&run->streams);
        outcome_decide(run->outcome, STATUS_SONDE_FAILED, "QEMU did not start");
        if (run->qemu.uses_kvm)
            run->outcome->say("if KVM is the cause, leave its option out: sonde needs none");
        return false;
    }
    /* By now QEMU has emptied the file of an earlier run's lines. */
    follow_serial_file(run);
    run_keep_memory(run);
    return run->has_started = true;
}

static void set_running(struct run *run, bool is_running)
{
    if (run->is_running != is_running && !run->is_stepped && run->qmp.socket >= 0)
        qmp_ask(&run->qmp, is_running ? "cont" : "stop", &(struct qmp_message){0}, NULL);
    run->is_running = is_running;
}

void run_resume(struct run *run)
{
    if (!run->qmp.shutdown.kind)
        set_running(run, true);
}

void run_pause(struct run *run)
{
    set_running(run, false);
}

uint64_t run_count_instructions(struct run *run)
{
    struct qmp_message count;
    return qmp_ask(&run->qmp, "query-replay", &count, NULL) ? count.instructions : 0;
}

/* A serial port sends single bytes. Unless a text is awaited, they are left to gather. */
static void pass_console(struct run *run)
{
    uint64_t now = host_time_ns();
    uint64_t left = run->watch.next_look_time > now ? run->watch.next_look_time - now : 0;
    if (run->is_stepped)
        streams_drain(&run->streams);
    else if (streams_pump(&run->streams, (int)((left + NS_PER_MS - 1) / NS_PER_MS)) &&
             run->next_step == run->steps.count)
        host_sleep_ns(NS_PER_MS);
}

static void conclude(struct run *run)
{
    struct outcome *outcome = run->outcome;
    run_pause(run);
    streams_drain(&run->streams);
    terminal_restore();
    driver_hear_last_words(run);
    if (outcome->ending != SONDE_ENDING_EXPECTED && outcome->ending != SONDE_ENDING_FAILURE)
        post_mortem_take(run);
    /* What sonde says next is not to follow the guest's prompt. */
    if (run->streams.is_at_prompt && isatty(STDOUT_FILENO))
        fputc('\n', stderr);
    if (outcome->ending == SONDE_ENDING_HALT)
        outcome->say("the kernel has halted");
    driver_conclude(run);
}

enum run_event run_advance(struct run *run)
{
    if (driver_take_steps(run))
        return RUN_AT_START;
    if (!outcome_check(run->outcome)) {
        driver_offer_input(run);
        run_resume(run);
        pass_console(run);
        if (driver_take_steps(run))
            return RUN_AT_START;
    }
    if (!run->outcome->is_decided)
        watch_guest(run);
    if (!run->outcome->is_decided)
        return RUN_GOES_ON;
    conclude(run);
    return RUN_ENDED;
}

void run_show_progress(const struct run *run, const char *activity, const char *detail)
{
    if (!run->streams.has_printed && !run->streams.has_passed_input)
        terminal_show_progress("%s, %.0f s%s; %s ends it", activity, outcome_seconds(run->outcome),
                               detail, streams_ending_keys(&run->streams));
}

/* Newer QEMUs take a guest's exit for a shutdown, and give its status only as they quit. */
static void quit_emulator(struct run *run)
{
    keeper_release();
    if (run->qmp.socket >= 0) {
        qmp_ask(&run->qmp, "quit", &(struct qmp_message){0}, NULL);
        int status = emulator_await_end(&run->emulator, NULL);
        run->exit_status = SONDE_MAX(status, 0);
    }
    emulator_kill(&run->emulator);
    if (run->streams.outcome)
        streams_drain(&run->streams);
}

void run_finish(struct run *run)
{
    struct outcome *outcome = run->outcome;
    quit_emulator(run);
    terminal_restore();
    bool is_own_end = (run->has_powered_off || run->has_exited) && !run_awaits_text(run) &&
                      outcome->ending != SONDE_ENDING_EXPECTED &&
                      outcome->ending != SONDE_ENDING_FAILURE;
    int own_status = is_own_end ? run->exit_status : 0;
    if (own_status)
        outcome->say("QEMU exited with status %d", own_status);
    /* The command may know better what QEMU's status means, as for isa-debug-exit. */
    int status = launcher_finish(&run->launcher, own_status, !is_own_end, outcome);
    if (is_own_end && (status || own_status))
        outcome->status = status;
    if (run->launcher.folder)
        emulator_kill(&run->launcher.command);
}

void run_close(struct run *run)
{
    emulator_end(&run->emulator);
    launcher_close(&run->launcher);
    streams_close(&run->streams);
    qmp_close(&run->qmp);
    ram_close(&run->ram);
    debuggee_close(&run->debuggee);
    binaries_close(&run->binaries);
    traps_free(&run->traps);
    last_stacks_free(&run->last_stacks);
    host_close(&run->stub[0]);
    host_close(&run->trap_log);
}
