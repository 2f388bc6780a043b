/* sonde attach: samples a kernel that has no port, through QEMU's gdb stub. */
#include "machine/foreign/command_line.h"
#include "machine/foreign/sampler.h"
#include "machine/outcome.h"
#include "machine/system.h"
#include "machine/terminal.h"
#include "sonde/command.h"
#include "sonde/file_names.h"
#include "sonde/recording_output.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    DEFAULT_RATE_HZ = 1000,
    MOST_RATE_HZ = 10000,
};

static const char *stub_address, *output_path;
static uint64_t sample_limit;
static struct sampler sampler = {.rate_hz = DEFAULT_RATE_HZ};
static struct outcome outcome = {.say = print_note};

/* Returns sonde's end of the connection, or -1. */
static int start_emulator(struct emulator *emulator, char **command, struct sonde_error *error)
{
    int stub[2] = {-1, -1};
    command_line_adopt(emulator, command);
    emulator_add(emulator, "-S", "-gdb", "chardev:sonde-gdb", NULL);
    terminal_save();
    if (!command_line_add_socket(emulator, "sonde-gdb", stub, error) ||
        !emulator_start(emulator, (int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, error))
        host_close(&stub[0]);
    host_close(&stub[1]);
    return stub[0];
}

static uint64_t sample_count(void)
{
    return sampler.rounds * sampler.writer.cpu_count;
}

/* Here Ctrl-C and the timeout are the usual ways to end, and no failure. */
static bool is_time_to_end(void)
{
    return sampler.has_ended || host_signal() || (sample_limit && sample_count() >= sample_limit) ||
           (outcome.deadline && host_time_ns() > outcome.deadline);
}

static bool sample(int stub, struct capture *capture, struct sonde_error *error)
{
    bool is_well = sampler_open(&sampler, stub, capture, error);
    while (is_well && !capture->has_failed && !is_time_to_end()) {
        is_well = sampler_step(&sampler, error);
        terminal_show_progress("sampling, %.0f s, %" PRIu64 " samples; Ctrl-C ends it",
                               outcome_seconds(&outcome), sample_count());
    }
    sampler_close(&sampler);
    if (capture->has_failed)
        return sonde_fail(error, "%s", capture->failure.message);
    return is_well && (sampler.rounds > 0 ||
                       sonde_fail(error,
                                  "no CPU was seen in the code of %s; is that the kernel "
                                  "that runs, at the address it was linked for?",
                                  sampler.kernel_path));
}

static int attach(char **command, struct capture *capture)
{
    struct sonde_error error;
    struct emulator emulator = {0};
    outcome_begin(&outcome);
    int stub = stub_address ? host_connect(stub_address, &error)
                            : start_emulator(&emulator, command, &error);
    bool is_well = stub >= 0 && sample(stub, capture, &error);
    if (stub >= 0 && !stub_address && sampler.gdb.is_lost) {
        struct sonde_error cause;
        int status = emulator_await_end(&emulator, &cause);
        /* A guest may make QEMU exit with any status. */
        if (status < 0 || (status > 0 && !is_well))
            is_well = sonde_fail(&error, "%s", cause.message);
    }
    emulator_end(&emulator);
    outcome_end();
    if (!is_well)
        print_failure(&error);
    if (sampler.rounds > 0 && capture->size > 0)
        is_well &= finish_capture(capture);
    return is_well ? EXIT_DONE : STATUS_SONDE_FAILED;
}

static int run(char **operands)
{
    if (!sampler.kernel_path)
        return print_usage_error("--elf must name the kernel");
    if ((operands[0] != NULL) == (stub_address != NULL))
        return print_usage_error("give either a QEMU command after --, or --gdb SOCKET");
    if (sampler.rate_hz < 1 || sampler.rate_hz > MOST_RATE_HZ)
        return print_usage_error("-F must be from 1 to %d", MOST_RATE_HZ);
    if (refuses_the_terminal(output_path, "a recording"))
        return EXIT_USAGE;

    struct capture capture;
    struct sonde_error error;
    bool is_ready = open_capture(&capture, output_path, sampler.kernel_path, &error) &&
                    label_capture(&capture, sampler.kernel_path, &error);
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
    .usage = "--elf KERNEL [OPTION]... -- qemu-system-CPU [ARG]...\n"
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
    .groups = OPTION_GROUPS(&options),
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
