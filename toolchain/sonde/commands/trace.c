/* sonde trace: counts every instruction and call of a kernel that has no port. */
#include "../../../kernel/host/protocol.h"
#include "analysis/figures.h"
#include "machine/tracer/tracer.h"
#include "sonde/machine_options.h"
#include "sonde/run_options.h"

#include <stdio.h>

static const char *output_path;
static struct text_list elf_files;
static uint64_t stack_limit = TRACE_DEFAULT_NODES;

static int conclude(struct tracer *tracer, struct capture *capture, struct last_stacks *stacks)
{
    if (!tracer->trace || !tracer->trace->is_installed)
        return machine_outcome.status;
    if (tracer->trace->mixes_cpus) {
        print_note("this QEMU does not tell a plugin which CPU runs; trace with one CPU (-smp 1)");
        return STATUS_SONDE_FAILED;
    }
    if (!tracer_instructions(tracer)) {
        print_note("the guest ran no instruction%s", tracer->trace->time ? " after --start" : "");
        return machine_outcome.status ? machine_outcome.status : STATUS_SONDE_FAILED;
    }
    if (!tracer->trace->files[TRACE_KERNEL_FILE].is_found)
        print_warning("none of the code that ran is in the first --elf file; is that the kernel "
                      "that the command boots?");
    bool has_gone_wrong = machine_outcome.ending >= SONDE_ENDING_PANIC ||
                          machine_outcome.ending == SONDE_ENDING_TIMEOUT || stacks->count > 0;
    tracer_write(tracer, capture, has_gone_wrong ? stacks : NULL);
    return finish_run(capture, &machine_outcome, stacks);
}

static bool check_plugin(const struct tracer *tracer)
{
    struct sonde_error error;
    if (tracer_is_loaded(tracer, &error))
        return true;
    print_failure(&error);
    outcome_revise(&machine_outcome, SONDE_ENDING_FAILURE, STATUS_SONDE_FAILED, "");
    return false;
}

static void follow_run(struct run *run, struct tracer *tracer)
{
    bool has_started = run_start(run);
    if (!check_plugin(tracer) || !has_started)
        return;
    for (enum run_event event; (event = run_advance(run)) != RUN_ENDED;) {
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
    struct run run = {.command = command,
                      .elf_files = elf_files.items,
                      .elf_file_count = elf_files.count,
                      .outcome = &machine_outcome,
                      .wants_instruction_clock = true};
    capture->names = (struct sonde_open_options){.elf_files = elf_files.items,
                                                 .elf_file_count = elf_files.count};
    apply_run_options(&run);
    outcome_begin(&machine_outcome);
    /* The command may have built the files only now. */
    if (run_prepare(&run)) {
        if (tracer_open(tracer, elf_files.items, elf_files.count, run.qemu.target, &error) &&
            label_capture(capture, elf_files.items[0], &error) &&
            tracer_load(tracer, &run.emulator, &run.qemu, program_path, &error))
            follow_run(&run, tracer);
        else
            outcome_fail(&machine_outcome, &error);
    }
    run_finish(&run);
    outcome_end();
    int status = conclude(tracer, capture, &run.last_stacks);
    run_close(&run);
    return status;
}

static bool stage_trace(char **command, struct staging *staging, struct tracer *tracer,
                        struct capture *capture, struct sonde_error *error)
{
    if (!stage_machine(staging, error) || !staging_add_command(staging, command[0], error))
        return false;
    while (*++command)
        staging_job_line(staging, JOB_ARGUMENT, *command);
    for (size_t i = 0; i < staging->binaries.count; i++)
        SONDE_APPEND(elf_files, staging->binaries.items[i].text);
    return tracer_open(tracer, elf_files.items, elf_files.count, staging->board->name, error) &&
           label_capture(capture, staging->kernel, error);
}

static int trace_program(char **command, struct tracer *tracer, struct capture *capture)
{
    struct staging staging;
    struct sonde_error error;
    struct last_stacks stacks = {0};
    machine_settings.tracer = tracer;
    machine_settings.own_name = program_path;
    int status;
    if (stage_trace(command, &staging, tracer, capture, &error)) {
        run_machine(&staging, NULL);
        status = check_plugin(tracer) ? conclude(tracer, capture, &stacks) : STATUS_SONDE_FAILED;
    } else {
        status = print_run_failure(&error);
    }
    last_stacks_free(&stacks);
    staging_close(&staging);
    return status;
}

static int run(char **operands)
{
    bool is_own_kernel = elf_files.count > 0;
    const char *misplaced =
        machine_settings.uses_wall_clock ? "--realtime" : reference_only_option();
    if (output_path && strcmp(output_path, "-") == 0)
        return print_usage_error("-o needs a file: standard output is the guest's");
    if (is_own_kernel && misplaced)
        return print_usage_error("%s is for the reference kernel; with --elf, the QEMU command "
                                 "describes the machine",
                                 misplaced);
    if (!is_own_kernel && (strstr(operands[0], "qemu-system-") || has_run_options()))
        return print_usage_error("to trace your own kernel, name it with --elf");
    if (stack_limit < 1 || stack_limit > TRACE_DEFAULT_NODES)
        return print_usage_error("--max-stacks must be from 1 to %d", TRACE_DEFAULT_NODES);

    struct tracer tracer = {.stack_limit = (uint32_t)stack_limit};
    struct capture capture;
    struct sonde_error error;
    int status;
    if (!open_capture(&capture, output_path, is_own_kernel ? elf_files.items[0] : operands[0],
                      &error))
        status = print_run_failure(&error);
    else if (is_own_kernel)
        status = trace_kernel(operands, &tracer, &capture);
    else
        status = trace_program(operands, &tracer, &capture);
    capture_close(&capture);
    tracer_close(&tracer);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"elf", 0, "FILE", "first the kernel, then its programs and modules, or folders of them",
         option_list, &elf_files, NULL},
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
             "[OPTION]... -- PROGRAM [ARG]...",
    .description =
        "Runs COMMAND, which is QEMU or anything that starts it, such as `make qemu`. A plugin in "
        "QEMU charges every instruction to its whole stack and counts every call, on every CPU, "
        "from the first instruction of the boot. It needs no frame pointers, no debug information "
        "and no help from the guest. It knows x86-64, i386, RISC-V, aarch64, Arm and Cortex-M.\n"
        "Code is named by its bytes, so each file is found wherever it was loaded. The kernel may "
        "also be a listing from nm, System.map or kallsyms.\n"
        "Without --elf, it traces PROGRAM and the reference kernel that runs it.\n"
        "The exit status is the guest's, 0 when the last --expect is met, 124 on a timeout, and "
        "125 "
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
