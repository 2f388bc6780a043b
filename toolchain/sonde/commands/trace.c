/* sonde trace: counts every instruction and call of a kernel that has no port. */
#include "analysis/figures.h"
#include "machine/tracer/tracer.h"
#include "sonde/file_names.h"
#include "sonde/machine_options.h"
#include "sonde/run_options.h"

#include <stdio.h>

static const char *output_path;
static struct text_list elf_arguments;
static uint64_t stack_limit;

static bool prepare(struct tracer *tracer, const struct sonde_given_files *files,
                    struct emulator *emulator, const struct qemu_facts *qemu,
                    struct capture *capture, struct sonde_error *error)
{
    return tracer_open(tracer, files, qemu->target, (uint32_t)stack_limit, error) &&
           label_capture(capture, files->items[0].path, error) &&
           tracer_load(tracer, emulator, qemu, program_path, error);
}

static int conclude(struct tracer *tracer, struct capture *capture, struct last_stacks *stacks)
{
    if (!tracer->trace || !tracer->trace->is_installed)
        return machine_outcome.status;
    if (!tracer_instructions(tracer)) {
        print_note("the guest ran no instruction%s", tracer->trace->time ? " after --start" : "");
        return machine_outcome.status ? machine_outcome.status : STATUS_SONDE_FAILED;
    }
    if (!tracer->trace->files[TRACE_KERNEL_FILE].is_found)
        print_warning("none of the code that ran is in the first --elf file; is that the kernel "
                      "that the command boots?");
    tracer_write(tracer, capture, stacks);
    return finish_run(capture, &machine_outcome, stacks);
}

static void follow_run(struct run *run, struct tracer *tracer)
{
    struct sonde_error error;
    bool has_started = run_start(run);
    if (!tracer_is_loaded(tracer, &error)) {
        print_failure(&error);
        outcome_revise(&machine_outcome, SONDE_ENDING_FAILURE, STATUS_SONDE_FAILED, "");
        return;
    }
    for (enum run_event event; has_started && (event = run_advance(run)) != RUN_ENDED;) {
        char detail[sizeof(struct sonde_figure) + sizeof ",  instructions"];
        if (event == RUN_AT_START)
            tracer_start_over(tracer);
        snprintf(detail, sizeof detail, ", %s instructions",
                 sonde_count_figure(tracer_instructions(tracer)).text);
        run_show_progress(run, "tracing", detail);
    }
}

static int trace_kernel(char **command, struct tracer *tracer, struct capture *capture)
{
    struct sonde_error error;
    struct sonde_given_files files = {0};
    struct run run = {
        .command = command, .outcome = &machine_outcome, .wants_instruction_clock = true};
    apply_run_options(&run);
    outcome_begin(&machine_outcome);
    /* The command may have built the files only now. */
    if (run_prepare(&run)) {
        if (sonde_expand_given(elf_arguments.items, elf_arguments.count, &files, &error) &&
            prepare(tracer, &files, &run.emulator, &run.qemu, capture, &error))
            follow_run(&run, tracer);
        else
            outcome_fail(&machine_outcome, &error);
    }
    run_finish(&run);
    run_close(&run);
    outcome_end();
    sonde_given_files_free(&files);
    return conclude(tracer, capture, NULL);
}

static int run(char **operands)
{
    struct tracer tracer = {0};
    struct capture capture;
    struct sonde_error error;
    int status = open_capture(&capture, output_path, elf_arguments.items[0], &error)
                     ? trace_kernel(operands, &tracer, &capture)
                     : print_run_failure(&error);
    capture_close(&capture);
    tracer_close(&tracer);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"elf", 0, "FILE", "first the kernel, then its programs and modules, or folders of them",
         option_list, &elf_arguments, NULL},
        {"output", 'o', "FILE", "JSON if it ends in .json or .profile (default KERNEL.sonde)",
         option_text, &output_path, NULL},
        {"max-stacks", 0, "N", "fold stacks beyond this many distinct ones (default 2097152)",
         option_number, &stack_limit, NULL},
        {0},
    },
};

const struct command command_trace = {
    .name = "trace",
    .summary = "count every instruction and call of any kernel, with no change to it",
    .usage = "--elf KERNEL [--elf FILE|DIR]... [OPTION]... [STEP]... -- COMMAND [ARG]...\n"
             "[-o FILE] [MACHINE] -- PROGRAM [ARG]...",
    .description =
        "Runs COMMAND, which is QEMU or anything that starts it, such as `make qemu`. A plugin in "
        "QEMU charges every instruction to its whole stack and counts every call, on every CPU, "
        "from the first instruction of the boot. It needs no frame pointers, no debug information "
        "and no help from the guest. It knows x86-64, i386, RISC-V, aarch64, Arm and Cortex-M.\n"
        "Code is named by its bytes, so each file is found wherever it was loaded. The kernel may "
        "also be a listing from nm, System.map or kallsyms.\n"
        "Without --elf, it traces PROGRAM and the reference kernel that runs it.\n"
        "The exit status is the guest's, 0 when the last --expect is met, 124 on a timeout, and 125 "
        "if sonde or the guest's kernel failed.",
    .groups = OPTION_GROUPS(&options, &run_options, &machine_options),
    .examples =
        (const struct example[]){
            {"sonde trace --elf kernel/kernel --elf user/ -- make qemu",
             "Traces until the guest or you end the run, and writes kernel.sonde."},
            {"sonde trace --elf kernel/kernel --elf user/ --expect '$ ' --start --send forktest "
             "--expect '$ ' -- make qemu",
             "Waits for the shell, and traces one command."},
            {"sonde trace -- ./app", "Traces a Linux program on the reference kernel."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .runs_program = true,
    .run = run,
};
