/* sonde attach: samples a kernel that has no port, through QEMU's gdb stub. */
#include "machine/foreign/command_line.h"
#include "machine/foreign/sampler.h"
#include "machine/outcome.h"
#include "machine/system.h"
#include "machine/terminal.h"
#include "sonde/command.h"
#include "sonde/file_names.h"
#include "sonde/recording_output.h"
#include "sonde/run_options.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_RATE_HZ = 1000,
    MOST_RATE_HZ = 10000,
};

static const char *stub_address, *output_path;
static struct text_list elf_files;
static uint64_t sample_limit;
static struct sampler sampler = {.rate_hz = DEFAULT_RATE_HZ};
static struct outcome outcome = {.say = print_note};

static void check_amount(void)
{
    if (sampler.capture->has_failed)
        outcome_fail(&outcome, &sampler.capture->failure);
    else if (sample_limit && sampler_count(&sampler) >= sample_limit)
        outcome_decide_as(&outcome, SONDE_ENDING_STOPPED, 0, NULL);
}

static void take_sample(void)
{
    struct sonde_error error;
    if (sampler_step(&sampler, &error))
        check_amount();
    else
        outcome_fail(&outcome, &error);
}

static void join(void)
{
    struct sonde_error error;
    struct binaries binaries = {0};
    struct debuggee debuggee = {.gdb.socket = -1};
    sampler.binaries = &binaries;
    sampler.debuggee = &debuggee;
    int stub = binaries_open(&binaries, elf_files.items, elf_files.count, &error) &&
                       label_capture(sampler.capture, elf_files.items[0], &error)
                   ? host_connect(stub_address, &error)
                   : -1;
    if (stub < 0 || !debuggee_open(&debuggee, stub, &error))
        outcome_fail(&outcome, &error);
    while (!outcome_check(&outcome)) {
        take_sample();
        if (sampler.has_ended)
            outcome_decide(&outcome, 0, NULL);
        terminal_show_progress("sampling, %.0f s, %" PRIu64 " samples; Ctrl-C ends it",
                               outcome_seconds(&outcome), sampler_count(&sampler));
    }
    sampler_close(&sampler);
    /* Connecting has stopped the guest, so it is let go even if sampling never began. */
    if (stub >= 0)
        debuggee_detach(&debuggee);
    debuggee_close(&debuggee);
    binaries_close(&binaries);
}

static void sample_run(struct run *run)
{
    struct sonde_error error;
    sampler.binaries = &run->binaries;
    sampler.debuggee = &run->debuggee;
    if (!label_capture(sampler.capture, elf_files.items[0], &error) ||
        (run_start(run) && !run_attach_debugger(run, &error)))
        outcome_fail(&outcome, &error);
    bool is_recording = !steps_find(&run->steps, 0, STEP_START);
    for (enum run_event event; run->has_debuggee && (event = run_advance(run)) != RUN_ENDED;) {
        char detail[sizeof ", 18446744073709551615 samples"];
        if (event == RUN_AT_START)
            is_recording = true;
        else if (run->debuggee.gdb.is_lost)
            host_sleep_ns(NS_PER_MS);
        else if (is_recording)
            take_sample();
        else
            gdb_run_for(&run->debuggee.gdb, NS_PER_MS);
        snprintf(detail, sizeof detail, ", %" PRIu64 " samples", sampler_count(&sampler));
        run_show_progress(run, "sampling", detail);
    }
    sampler_close(&sampler);
}

static int conclude(const struct run *run)
{
    bool has_crashed = outcome.ending >= SONDE_ENDING_PANIC;
    /* Here Ctrl-C, the timeout and any exit of the guest's are usual ways to end. */
    if (has_crashed && !outcome.was_cut_short)
        outcome.status = STATUS_SONDE_FAILED;
    else if (!has_crashed && outcome.ending != SONDE_ENDING_FAILURE && !run_awaits_text(run))
        outcome.status = 0;
    if (sampler.rounds > 0 ? sampler.capture->size > 0 : has_crashed)
        return finish_run(sampler.capture, &outcome, &run->last_stacks);
    if (outcome.status == 0 && outcome.ending == SONDE_ENDING_EXPECTED)
        print_note("the run was over before the first sample; `sonde trace` misses nothing");
    else if (outcome.ending != SONDE_ENDING_FAILURE && !run_awaits_text(run))
        print_note("no CPU was seen in the code of %s; is that the kernel that runs? If it runs "
                   "away from its link address, say where, as in --elf FILE@0x80000000",
                   elf_files.items[0]);
    return outcome.status ? outcome.status : STATUS_SONDE_FAILED;
}

static int attach(char **command)
{
    struct run run = {.command = command,
                      .elf_files = elf_files.items,
                      .elf_file_count = elf_files.count,
                      .outcome = &outcome,
                      .is_stepped = true};
    apply_run_options(&run);
    outcome_begin(&outcome);
    if (stub_address)
        join();
    else if (run_prepare(&run))
        sample_run(&run);
    if (!stub_address)
        run_finish(&run);
    outcome_end();
    int status = conclude(&run);
    if (!stub_address)
        run_close(&run);
    return status;
}

static int run(char **operands)
{
    if (elf_files.count == 0)
        return print_usage_error("--elf must name the kernel");
    if ((operands[0] != NULL) == (stub_address != NULL))
        return print_usage_error(
            "give either a command that starts QEMU after --, or --gdb SOCKET");
    if (stub_address && has_run_options())
        return print_usage_error("the steps and --snapshot need a command, not --gdb");
    if (sampler.rate_hz < 1 || sampler.rate_hz > MOST_RATE_HZ)
        return print_usage_error("-F must be from 1 to %d", MOST_RATE_HZ);
    if (refuses_the_terminal(output_path, "a recording"))
        return EXIT_USAGE;

    struct capture capture;
    struct sonde_error error;
    bool is_ready = open_capture(&capture, output_path, elf_files.items[0], &error);
    capture.names = (struct sonde_open_options){.elf_files = elf_files.items,
                                                .elf_file_count = elf_files.count};
    sampler.capture = &capture;
    int status = is_ready ? attach(operands) : print_run_failure(&error);
    capture_close(&capture);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"elf", 0, "FILE",
         "the kernel or its listing; then programs, or folders of them; FILE@ADDRESS moves one",
         option_list, &elf_files, NULL},
        {"gdb", 0, "SOCKET", "join a running QEMU, at a socket's path or [HOST]:PORT", option_text,
         &stub_address, NULL},
        {"output", 'o', "FILE", "JSON if it ends in .json or .profile (default KERNEL.sonde)",
         option_text, &output_path, NULL},
        {"frequency", 'F', "HZ", "stops a second, up to 10000 (default 1000)", option_number,
         &sampler.rate_hz, NULL},
        {"samples", 'n', "N", "end after this many samples", option_number, &sample_limit, NULL},
        {"timeout", 0, "SECONDS", "end after this long", option_duration, &outcome.timeout_ns,
         NULL},
        {0},
    },
};

const struct command command_attach = {
    .name = "attach",
    .summary = "sample any kernel in QEMU, with no change to it",
    .usage = "--elf KERNEL [OPTION]... [STEP]... -- COMMAND [ARG]...\n"
             "--elf KERNEL [OPTION]... --gdb SOCKET",
    .description =
        "For a machine that is running already, or uses KVM. Otherwise use `sonde trace`, which is "
        "exact.\n"
        "Stops the guest at jittered intervals through QEMU's gdb stub, reads every CPU's "
        "registers and stack, and writes an ordinary recording. It knows x86-64, i386, RISC-V, "
        "aarch64 and Cortex-M. Stacks are unwound by call-frame information, or else by frame "
        "pointers.\n"
        "Samples follow the host's time, so what is slow to emulate weighs more than it would on "
        "real hardware, and runs do not repeat.\n"
        "Sampling ends with the guest, on Ctrl-C, or at --timeout or --samples. A QEMU that sonde "
        "started is then ended, and one that it joined runs on. The exit status is 0, or 125 if "
        "sonde failed.",
    .groups = OPTION_GROUPS(&options, &run_options),
    .examples =
        (const struct example[]){
            {"sonde attach --elf kernel.elf --timeout 10 -- qemu-system-i386 -kernel kernel.elf",
             "Boots the kernel, samples it for ten seconds, and writes kernel.sonde."},
            {"sonde attach --elf kernel.elf --gdb :1234", "Joins a QEMU that was started with -s."},
            {0},
        },
    .most_operands = ANY_NUMBER,
    .runs_program = true,
    .run = run,
};
