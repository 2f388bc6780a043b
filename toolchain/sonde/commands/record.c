/* sonde record: runs a program in the reference kernel, or someone's own kernel, and records it. */
#include "../../../kernel/host/protocol.h"
#include "machine/board/serial_line.h"
#include "machine/foreign/collector.h"
#include "sonde/machine_options.h"
#include "sonde/recording_options.h"
#include "sonde/run_options.h"

#include <signal.h>

enum {
    LAST_SIGNAL = 31,
    USUAL_BAUD = 115200
};

static const char *output_path, *serial_path;
static uint64_t baud;
static struct text_list elf_files;

static void add_arguments(struct staging *staging, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        staging_job_line(staging, JOB_ARGUMENT, words[i]);
}

static bool stage_job(struct staging *staging, char **command, struct sonde_error *error)
{
    static const char *const recorder[] = {
        "/bin/profile", "-o", "/dev/host/recording", "--format", "sonde", "--quiet",
    };
    add_arguments(staging, recorder, SONDE_COUNT(recorder));
    add_arguments(staging, profile_arguments.items, profile_arguments.count);
    staging_job_line(staging, JOB_ARGUMENT, "--");
    if (!staging_add_command(staging, command[0], error))
        return false;
    while (*++command)
        staging_job_line(staging, JOB_ARGUMENT, *command);
    return true;
}

static int record_program(char **command, struct capture *capture)
{
    struct staging staging;
    struct sonde_error error;
    capture->keeps_one_recording = true;
    bool is_staged = stage_machine(&staging, &error) && stage_job(&staging, command, &error);
    int status = is_staged ? run_machine(&staging, capture) : print_run_failure(&error);
    staging_close(&staging);
    int signal = status - STATUS_SIGNALLED;
    if (signal > 0 && signal <= LAST_SIGNAL && signal != SIGPIPE && !machine_outcome.was_cut_short)
        print_note("%s ended with status %d, as by signal %d (%s)", command[0], status, signal,
                   strsignal(signal));
    return status;
}

static void explain_clock(const struct qemu_facts *qemu)
{
    const char *cause = qemu->uses_kvm                                      ? "KVM"
                        : qemu->is_multithreaded                            ? "thread=multi"
                        : qemu->cpus > 1                                    ? "more than one CPU"
                        : qemu->icount_shift != 0 || !qemu->skips_idle_time ? "your own -icount"
                                                                            : NULL;
    if (cause)
        print_note("with %s, the recording's times are not counts of instructions; for those, use "
                   "one CPU and no -icount, KVM or thread=multi",
                   cause);
}

static int conclude(struct capture *capture, int status)
{
    if (capture->size > 0)
        return finish_run(capture, &machine_outcome, NULL);
    if (status != STATUS_SONDE_FAILED)
        print_note("nothing was recorded");
    return machine_outcome.was_cut_short ? status : STATUS_SONDE_FAILED;
}

/* A crash is worth a file even without a port. Of a timeout, its report is enough. */
static int conclude_run(struct capture *capture, const struct run *run)
{
    if (capture->size > 0 || (machine_outcome.ending >= SONDE_ENDING_PANIC && !capture->has_failed))
        return finish_run(capture, &machine_outcome, &run->last_stacks);
    if (run->last_stacks.count > 0 && !capture->has_failed && capture_drop_path(capture, NULL))
        finish_run(capture, &machine_outcome, &run->last_stacks);
    if (run->has_started && !capture->has_failed)
        print_note("no recording was in the serial log or in memory; a kernel without a port of "
                   "Sonde can be run under `sonde trace` or `sonde attach`");
    return machine_outcome.was_cut_short ? machine_outcome.status : STATUS_SONDE_FAILED;
}

static int record_kernel(char **command, struct capture *capture)
{
    struct sonde_error error;
    struct run run = {.command = command,
                      .elf_files = elf_files.items,
                      .elf_file_count = elf_files.count,
                      .outcome = &machine_outcome,
                      .wants_instruction_clock = !machine_settings.uses_wall_clock,
                      .shares_ram = true};
    capture->names = (struct sonde_open_options){.elf_files = elf_files.items,
                                                 .elf_file_count = elf_files.count};
    apply_run_options(&run);
    outcome_begin(&machine_outcome);
    bool is_ready = run_prepare(&run);
    if (is_ready && !label_capture(capture, elf_files.items[0], &error)) {
        outcome_fail(&machine_outcome, &error);
    } else if (is_ready) {
        if (run.wants_instruction_clock)
            explain_clock(&run.qemu);
        collector_run(&run, capture);
    }
    run_finish(&run);
    outcome_end();
    int status = conclude_run(capture, &run);
    run_close(&run);
    return status;
}

static int record_board(char **operands, const char *kernel_path)
{
    const char *misplaced = operands[0]               ? operands[0]
                            : profile_arguments.count ? profile_arguments.items[0]
                            : has_run_options()       ? "a step"
                                                      : reference_only_option();
    if (misplaced)
        return print_usage_error(
            "--serial only listens, and the board chooses what it records, so %s has no place",
            misplaced);
    if (baud && !serial_line_has_speed(baud))
        return print_usage_error("--baud takes a standard speed, such as 9600, 115200 or 921600");
    struct capture capture;
    struct sonde_error error;
    bool is_ready =
        open_capture(&capture, output_path, kernel_path ? kernel_path : serial_path, &error) &&
        (!kernel_path || label_capture(&capture, kernel_path, &error));
    if (is_ready) {
        outcome_begin(&machine_outcome);
        serial_line_record(serial_path, baud ? baud : USUAL_BAUD, &capture, &machine_outcome);
        outcome_end();
    }
    /* The board runs on, so the end of listening is no ending of its own. */
    int status = !is_ready ? print_run_failure(&error) : machine_outcome.status;
    if (capture.size > 0 ? !finish_capture(&capture) : !machine_outcome.was_cut_short)
        status = STATUS_SONDE_FAILED;
    capture_close(&capture);
    return status;
}

static int run(char **operands)
{
    const char *kernel_path = elf_files.count ? elf_files.items[0] : NULL;
    if (output_path && strcmp(output_path, "-") == 0)
        return print_usage_error("-o needs a file: standard output is the program's");
    if (serial_path)
        return record_board(operands, kernel_path);
    if (baud)
        return print_usage_error("--baud is for --serial");
    if (!operands[0])
        return print_usage_error(
            "an argument is missing; usage: sonde record [OPTION]... -- PROGRAM [ARG]...");
    const char *misplaced =
        profile_arguments.count ? profile_arguments.items[0] : reference_only_option();
    if (kernel_path && misplaced)
        return print_usage_error("%s is for the reference kernel; with --elf, the QEMU command "
                                 "describes the machine and the kernel chooses what it records",
                                 misplaced);
    if (!kernel_path && (strstr(operands[0], "qemu-system-") || has_run_options()))
        return print_usage_error("to record your own kernel, name it with --elf");

    struct capture capture;
    struct sonde_error error;
    int status;
    if (!open_capture(&capture, output_path, kernel_path ? kernel_path : operands[0], &error))
        status = print_run_failure(&error);
    else if (kernel_path)
        status = record_kernel(operands, &capture);
    else
        status = conclude(&capture, record_program(operands, &capture));
    capture_close(&capture);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"output", 'o', "FILE", "JSON if it ends in .json or .profile (default PROGRAM.sonde)",
         option_text, &output_path, NULL},
        {"elf", 0, "KERNEL", "record your own kernel, which the command boots; then its programs",
         option_list, &elf_files, NULL},
        {"serial", 0, "DEVICE", "record what a board sends on this serial line", option_text,
         &serial_path, NULL},
        {"baud", 0, "SPEED", "of that line (default 115200)", option_number, &baud, NULL},
        {0},
    },
};

const struct command command_record = {
    .name = "record",
    .summary = "run a program or your own kernel in QEMU, and record it",
    .usage =
        "[OPTION]... -- PROGRAM [ARG]...\n"
        "--elf KERNEL [-o FILE] [--timeout SECONDS] [--realtime] [STEP]... -- COMMAND [ARG]...\n"
        "--serial DEVICE [--baud SPEED] [--elf KERNEL] [-o FILE] [--timeout SECONDS]",
    .description =
        "Boots the reference kernel, copies PROGRAM in with its loader and libraries, and runs it "
        "under `profile`. The program's standard input, output and error are this command's. With "
        "one CPU the guest runs on the instruction clock, so the same command gives the same "
        "recording, byte for byte.\n"
        "Ctrl-C and --timeout end the run with a whole recording. If the kernel panics, hangs or "
        "resets, the last events are taken from its memory.\n"
        "With --elf it runs QEMU, or a command that starts it such as `make qemu`, on the "
        "instruction clock, until the kernel "
        "exits, halts, panics or resets. It collects what that kernel's port has recorded, from "
        "the serial log and from memory.\n"
        "With --serial it listens to a board, shows its text and passes on what you type, until "
        "the board stops its recording.\n"
        "The exit status is the program's, 128+N for signal N, 124 on a timeout, and 125 if sonde "
        "or the guest's kernel failed.",
    .groups = OPTION_GROUPS(&options, &recording_options, &machine_options, &run_options),
    .examples =
        (const struct example[]){
            {"sonde record -o app.sonde -- ./app args", "Samples app 1,000 times a second."},
            {"sonde record -t sample,syscall --add input.txt -- ./app input.txt",
             "Also records every syscall, and brings a file along."},
            {"sonde record --unwind dwarf -- sqlite3 :memory: 'select 1'",
             "Gives whole stacks for a program built without frame pointers."},
            {"sonde record --elf kernel.elf -- qemu-system-i386 -kernel kernel.elf",
             "Runs a kernel that has a port of Sonde, and writes kernel.sonde."},
            {"sonde record --serial /dev/ttyUSB0 --elf firmware.elf",
             "Records a board that calls sonde_drain_to_serial()."},
            {0},
        },
    .most_operands = ANY_NUMBER,
    .runs_program = true,
    .run = run,
};
