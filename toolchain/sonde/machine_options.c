/* What record and boot have in common. */
#include "sonde/machine_options.h"

#include "../../kernel/host/protocol.h"
#include "base/units.h"
#include "machine/guest/lending.h"

enum {
    MOST_CPUS = 8,
    LONGEST_KERNEL_ARGUMENTS = 900,
};

#define MOST_MEMORY (64 * 1024 * MIB)

struct guest_settings machine_settings = {.cpus = 1};
struct outcome machine_outcome = {.say = print_note};
static int board_index;
static struct text_list added_paths, lent_folders, variables;

/* As for QEMU, a bare number is megabytes, unless that would be absurd. */
static bool option_memory(const struct option *option, const char *text, struct sonde_error *error)
{
    uint64_t *size = option->target;
    if (!option_size(option, text, error))
        return false;
    if (!text[strspn(text, "0123456789")] && *size <= MOST_MEMORY / MIB)
        *size *= MIB;
    return (*size > 0 && *size <= MOST_MEMORY) ||
           sonde_fail(error, "it must be above 0 and at most 64G");
}

static bool option_cpus(const struct option *option, const char *text, struct sonde_error *error)
{
    const uint64_t *count = option->target;
    return option_number(option, text, error) &&
           ((*count >= 1 && *count <= MOST_CPUS) ||
            sonde_fail(error, "the guest runs on 1 to %d CPUs", MOST_CPUS));
}

static bool option_kernel_arguments(const struct option *option, const char *text,
                                    struct sonde_error *error)
{
    static char line[LONGEST_KERNEL_ARGUMENTS + 1];
    size_t length = strlen(line);
    if (length + 1 + strlen(text) >= sizeof line)
        return sonde_fail(error, "at most %d characters fit", LONGEST_KERNEL_ARGUMENTS);
    if (length > 0)
        line[length++] = ' ';
    memcpy(line + length, text, strlen(text));
    *(const char **)option->target = line;
    return true;
}

static bool option_variable(const struct option *option, const char *text,
                            struct sonde_error *error)
{
    if (text[0] == '=' || !strchr(text, '='))
        return sonde_fail(error, "'%s' is not NAME=VALUE", text);
    return option_list(option, text, error);
}

const struct option_group machine_options = {
    "The machine",
    (const struct option[]){
        {"arch", 0, "CPU", "x86_64 (the default) or riscv64", option_choice, &board_index,
         board_names},
        {"cpus", 0, "N", "1 to 8; more than one uses the wall clock", option_cpus,
         &machine_settings.cpus, NULL},
        {"memory", 0, "SIZE", "the guest's RAM (default 512M)", option_memory,
         &machine_settings.memory, NULL},
        {"append", 0, "KERNEL_ARGS", "arguments for the kernel", option_kernel_arguments,
         &machine_settings.kernel_arguments, NULL},
        {"realtime", 0, NULL, "use the wall clock, not the instruction clock", option_flag,
         &machine_settings.uses_wall_clock, NULL},
        {"add", 0, "PATH",
         "put a program on the guest's PATH, a file or folder in /out, or SOURCE:TARGET at TARGET",
         option_list, &added_paths, NULL},
        {"lend", 0, "FOLDER", "let the guest read a folder at its own path, fetching what it opens",
         option_list, &lent_folders, NULL},
        {"env", 0, "NAME=VALUE", "set a variable in the guest", option_variable, &variables, NULL},
        {"out", 0, "DIR", "receive what the guest writes in /out", option_text,
         &machine_settings.out_folder, NULL},
        {"timeout", 0, "SECONDS", "end the run after this long on the host's clock",
         option_duration, &machine_outcome.timeout_ns, NULL},
        {0},
    },
};

const char *reference_only_option(void)
{
    return board_index != 0                    ? "--arch"
           : machine_settings.cpus != 1        ? "--cpus"
           : machine_settings.memory           ? "--memory"
           : machine_settings.kernel_arguments ? "--append"
           : machine_settings.out_folder       ? "--out"
           : added_paths.count                 ? "--add"
           : lent_folders.count                ? "--lend"
           : variables.count                   ? "--env"
                                               : NULL;
}

bool stage_machine(struct staging *staging, struct sonde_error *error)
{
    if (!staging_open(staging, &boards[board_index], program_path, error))
        return false;
    for (size_t i = 0; i < added_paths.count; i++)
        if (!staging_add(staging, added_paths.items[i], error))
            return false;
    for (size_t i = 0; i < lent_folders.count; i++)
        if (!lending_add(staging, lent_folders.items[i], error))
            return false;
    for (size_t i = 0; i < variables.count; i++)
        staging_job_line(staging, JOB_VARIABLE, variables.items[i]);
    return true;
}

int run_machine(struct staging *staging, struct capture *capture)
{
    struct sonde_error error;
    machine_settings.uses_wall_clock |= machine_settings.cpus > 1;
    if (machine_settings.out_folder)
        staging_job_line(staging, JOB_SENDS_FILES, "");
    if (machine_settings.is_on_console)
        staging_job_line(staging, JOB_ON_CONSOLE, "");
    if (!staging_finish(staging, &error))
        return print_run_failure(&error);
    outcome_begin(&machine_outcome);
    session_run(&machine_settings, staging, capture, &machine_outcome);
    outcome_end();
    return machine_outcome.status;
}
