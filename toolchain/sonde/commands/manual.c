/* sonde manual: writes the man pages and the bash completion, for make. */
#include "sonde/manual/manual.h"

static const char *man_folder, *completion_path;

static int write_man_page(const struct command *command)
{
    char *path = sonde_format("%s/sonde%s%s.1", man_folder, command ? "-" : "",
                              command ? command->name : "");
    struct sonde_output output;
    struct sonde_error error;
    bool opened = sonde_output_open(&output, path, &error);
    free(path);
    if (!opened)
        return print_failure(&error);
    print_man_page(&output, command);
    return finish_output(&output);
}

static int write_man_pages(void)
{
    int status = write_man_page(NULL);
    for (const struct command *const *command = commands; *command; command++)
        if (status == EXIT_DONE && !(*command)->hidden)
            status = write_man_page(*command);
    return status;
}

static int write_completion(void)
{
    struct sonde_output output;
    struct sonde_error error;
    if (!sonde_output_open(&output, completion_path, &error))
        return print_failure(&error);
    print_bash_completion(&output);
    return finish_output(&output);
}

static int run(char **operands)
{
    (void)operands;
    if (!man_folder && !completion_path)
        return print_usage_error("give --man or --bash");
    int status = man_folder ? write_man_pages() : EXIT_DONE;
    return status == EXIT_DONE && completion_path ? write_completion() : status;
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"man", 0, "FOLDER", "write the man pages there", option_text, &man_folder, NULL},
        {"bash", 0, "FILE", "write the completion script", option_text, &completion_path, NULL},
        {0},
    },
};

const struct command command_manual = {
    .name = "manual",
    .summary = "write the man pages and the bash completion",
    .usage = "[--man FOLDER] [--bash FILE]",
    .description = "Writes the man pages and the bash completion, from the same tables as --help.",
    .groups = OPTION_GROUPS(&options),
    .examples =
        (const struct example[]){
            {"source <(sonde manual --bash -)", "Switches completion on in this shell."},
            {0},
        },
    .hidden = true,
    .run = run,
};
