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
static uint64_t sample_limit;
static struct sampler sampler = {.rate_hz = DEFAULT_RATE_HZ};
static struct outcome outcome = {.say = print_note};

static uint64_t sample_count(void)
{
    return sampler.rounds * sampler.cpu_count;
}

static bool has_enough(const struct capture *capture)
{
    return capture->has_failed || (sample_limit && sample_count() >= sample_limit);
}

static bool close_sampler(const struct capture *capture, bool is_well, struct sonde_error *error)
{
    sampler_close(&sampler);
    if (capture->has_failed)
        return sonde_fail(error, "%s", capture->failure.message);
    return is_well && (sampler.rounds > 0 ||
                       sonde_fail(error,
                                  "no CPU was seen in the code of %s; is that the kernel "
                                  "that runs, at the address it was linked for?",
                                  sampler.kernel_path));
}

static bool join(struct capture *capture, struct sonde_error *error)
{
    int stub =
        label_capture(capture, sampler.kernel_path, error) ? host_connect(stub_address, error) : -1;
    if (stub < 0)
        return false;
    bool is_well = sampler_open(&sampler, stub, capture, error);
    while (is_well && !has_enough(capture) && !sampler.has_ended && !host_signal() &&
           (!outcome.deadline || host_time_ns() < outcome.deadline)) {
        is_well = sampler_step(&sampler, error);
        terminal_show_progress("sampling, %.0f s, %" PRIu64 " samples; Ctrl-C ends it",
                               outcome_seconds(&outcome), sample_count());
    }
    return close_sampler(capture, is_well, error);
}

static bool sample_run(struct run *run, int stub, struct capture *capture,
                       struct sonde_error *error)
{
    bool is_well = sampler_open(&sampler, stub, capture, error);
    bool is_recording = !steps_find(&run->steps, 0, STEP_START);
    for (enum run_event event; is_well && (event = run_advance(run)) != RUN_ENDED;) {
        char detail[sizeof ", 18446744073709551615 samples"];
        if (event == RUN_AT_START)
            is_recording = true;
        else if (is_recording)
            is_well = sampler_step(&sampler, error);
        else
            gdb_run_for(&sampler.gdb, NS_PER_MS);
        if (has_enough(capture))
            outcome_decide(&outcome, 0, NULL);
        snprintf(detail, sizeof detail, ", %" PRIu64 " samples", sample_count());
        run_show_progress(run, "sampling", detail);
    }
    /* Detaching would let the guest run on. */
    sampler.gdb.is_lost = true;
    return close_sampler(capture, is_well, error);
}

static void start_and_sample(struct run *run, struct capture *capture)
{
    struct sonde_error error;
    int stub[2] = {-1, -1};
    emulator_add(&run->emulator, "-gdb", "chardev:sonde-gdb", NULL);
    bool is_well = label_capture(capture, sampler.kernel_path, &error) &&
                   command_line_add_socket(&run->emulator, "sonde-gdb", stub, &error);
    bool has_started = is_well && run_start(run);
    host_close(&stub[1]);
    if (has_started)
        is_well = sample_run(run, stub[0], capture, &error);
    else
        host_close(&stub[0]);
    /* Here Ctrl-C, the timeout and any exit of the guest's are usual ways to end. */
    if (!is_well)
        outcome_fail(&outcome, &error);
    run_finish(run);
    if (!is_well)
        outcome.status = STATUS_SONDE_FAILED;
    else if (outcome.status != STATUS_SONDE_FAILED &&
             !steps_find(&run->steps, run->next_step, STEP_EXPECT))
        outcome.status = 0;
}

static int attach(char **command, struct capture *capture)
{
    struct sonde_error error;
    struct run run = {.command = command, .outcome = &outcome, .is_stepped = true};
    apply_run_options(&run);
    outcome_begin(&outcome);
    if (stub_address) {
        if (!join(capture, &error))
            outcome_fail(&outcome, &error);
    } else {
        if (run_prepare(&run))
            start_and_sample(&run, capture);
        run_close(&run);
    }
    outcome_end();
    return sampler.rounds > 0 && capture->size > 0 ? finish_run(capture, &outcome, NULL)
                                                   : outcome.status;
}

static int run(char **operands)
{
    if (!sampler.kernel_path)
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
    bool is_ready = open_capture(&capture, output_path, sampler.kernel_path, &error);
    int status = is_ready ? attach(operands, &capture) : print_run_failure(&error);
    capture_close(&capture);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"elf", 0, "FILE", "the kernel that runs, with its symbols", option_text,
         &sampler.kernel_path, NULL},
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
