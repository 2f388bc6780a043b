/* Runs every command that reads on a recording from a kernel that corrupts its own memory. */
#include "input.h"
#include "sonde/input.h"
#include "sonde/report/report.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_WORDS = 8
};

const struct command *running_command;
const char *program_path = "sonde";

static char recording[] = "/tmp/sonde-fuzz-XXXXXX";
static int recording_file = -1;

static const char *const command_lines[][MOST_WORDS] = {
    {"info", recording},
    {"info", recording, "--json"},
    {"script", recording},
    {"script", recording, "--json"},
    {"view", recording, "-o", "-"},
    {"diff", recording, recording},
    {"export", recording, "--to", "chrome"},
    {"export", recording, "--to", "ctf"},
    {"export", recording, "--to", "folded"},
    {"export", recording, "--to", "perf"},
    {"export", recording, "--to", "speedscope"},
    {"export", recording, "--to", "svg"},
};

static report_view *const views[] = {
    show_code,     show_owners, show_stacks, show_tree,       show_callers, show_memory,
    show_syscalls, show_faults, show_waits,  show_files,      show_spans,   show_providers,
    show_branches, show_stat,   show_probes, show_interrupts, show_wakeups, show_locks,
};

static void remove_recording(void)
{
    unlink(recording);
}

static void save_recording(const uint8_t *bytes, size_t size)
{
    if (recording_file < 0) {
        recording_file = mkstemp(recording);
        atexit(remove_recording);
        require(dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0);
    }
    require(ftruncate(recording_file, 0) == 0);
    require(pwrite(recording_file, bytes, size, 0) == (ssize_t)size);
}

/* A command expects a process of its own, and leaves its flags set. */
static void clear_flags(const struct command *command)
{
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option *option = (*group)->options; option->name; option++)
            if (option->parse == option_flag)
                *(bool *)option->target = false;
}

static void run_command_line(const char *const *words)
{
    const struct command *const *command = commands;
    while (strcmp((*command)->name, words[0]) != 0)
        command++;
    running_command = *command;
    clear_flags(running_command);

    char *arguments[MOST_WORDS];
    struct sonde_error error;
    bool wants_help = false;
    memcpy(arguments, words, sizeof arguments);
    int count = parse_arguments(running_command, arguments + 1, &wants_help, &error);
    require(count > 0 && running_command->run(arguments + 1) != EXIT_USAGE);
}

static void run_views(struct sonde_profile *profile, enum sheet_format format)
{
    for (size_t i = 0; i < SONDE_COUNT(views); i++) {
        struct sheet sheet;
        sheet_open(&sheet, format);
        views[i](&(struct report){.profile = profile,
                                  .sheet = &sheet,
                                  .weight = sonde_weights[SONDE_WEIGHT_SAMPLES],
                                  .grouping = views[i] == show_owners ? BY_THREAD : BY_FUNCTION});
        sheet_close(&sheet);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *opened = with_chunks_open(bytes, size);
    struct sonde_profile *profile = sonde_profile_open_memory(opened, size, NULL, NULL);
    if (profile) {
        save_recording(opened, size);
        run_views(profile, size % 2 ? SHEET_TEXT : SHEET_JSON);
        for (size_t i = 0; i < SONDE_COUNT(command_lines); i++)
            run_command_line(command_lines[i]);
    }
    sonde_profile_close(profile);
    free(opened);
    return 0;
}
