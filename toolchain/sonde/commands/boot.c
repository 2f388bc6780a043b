/* sonde boot: the reference kernel's shell. */
#include "../../../kernel/host/protocol.h"
#include "sonde/machine_options.h"

#include <unistd.h>

static const char *shell_commands;

/* Unlike option_text, it takes an empty value, as `sh -c` does. */
static bool option_commands(const struct option *option, const char *text,
                            struct sonde_error *error)
{
    (void)error;
    *(const char **)option->target = text;
    return true;
}

static int boot_shell(struct staging *staging)
{
    staging_job_line(staging, JOB_ARGUMENT, "/bin/sh");
    if (shell_commands) {
        staging_job_line(staging, JOB_ARGUMENT, "-c");
        staging_job_line(staging, JOB_ARGUMENT, shell_commands);
    } else {
        machine_settings.uses_wall_clock = true;
        machine_settings.is_on_console = isatty(STDIN_FILENO);
    }
    if (machine_settings.is_on_console)
        print_note("`exit` or Ctrl-D leaves the guest; Ctrl-] switches it off at once");
    return run_machine(staging, NULL);
}

static int run(char **operands)
{
    (void)operands;
    struct staging staging;
    struct sonde_error error;
    int status = stage_machine(&staging, &error) ? boot_shell(&staging) : print_run_failure(&error);
    staging_close(&staging);
    return status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"command", 'c', "COMMANDS", "run these in the shell, and exit with their status",
         option_commands, &shell_commands, NULL},
        {0},
    },
};

const struct command command_boot = {
    .name = "boot",
    .summary = "boot the reference kernel, and give its shell or run commands in it",
    .usage = "[-c COMMANDS] [OPTION]...",
    .description =
        "Boots the reference kernel in QEMU. With -c, the commands run on the instruction clock, "
        "so that they repeat exactly. Without it you get the guest's shell, on the wall clock. The "
        "working directory is /out, and what is written there arrives in the folder that --out "
        "names.\n"
        "The exit status is the shell's, 128+N for signal N, 124 on a timeout, and 125 if sonde or "
        "the guest's kernel failed.",
    .groups = OPTION_GROUPS(&options, &machine_options),
    .examples =
        (const struct example[]){
            {"sonde boot --add ./app", "Gives a shell with app on its PATH."},
            {"sonde boot --add ./app --out . -c 'profile -a -o all.sonde -c app'",
             "Records the whole system while app runs, and brings the file back."},
            {0},
        },
    .run = run,
};
