/* Writes the completion script for bash. It does not need the bash-completion package. */
#include "sonde/manual/manual.h"

/* The tables that follow it give the words. Where it offers none, bash offers file names. */
static const char completion_function[] =
    "# bash completion for sonde\n"
    "_sonde() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]} words=\n"
    "    COMPREPLY=()\n"
    "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
    "    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $word == = ]] && word=\n"
    "    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then\n"
    "        _sonde_commands\n"
    "    elif [[ $word == -* ]]; then\n"
    "        _sonde_options\n"
    "    else\n"
    "        _sonde_choices\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "}\n"
    "complete -o default -F _sonde sonde\n";

typedef void option_printer(struct sonde_output *, const struct command *, const struct option *);

static void put_each_option(struct sonde_output *output, const struct command *command,
                            option_printer *print)
{
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option *option = (*group)->options; option->parse; option++)
            print(output, command, option);
}

static void put_spelling(struct sonde_output *output, const struct command *command,
                         const struct option *option)
{
    (void)command;
    sonde_put_format(output, " --%s", option->name);
}

static void put_choices(struct sonde_output *output, const struct command *command,
                        const struct option *option)
{
    if (!option->choices)
        return;
    sonde_put(output, "    ");
    if (option->letter)
        sonde_put_format(output, "%s:-%c | ", command->name, option->letter);
    sonde_put_format(output, "%s:--%s) words='", command->name, option->name);
    for (const char *const *choice = option->choices; *choice; choice++)
        sonde_put_format(output, "%s%s", *choice, choice[1] ? " " : "");
    sonde_put(output, "' ;;\n");
}

void print_bash_completion(struct sonde_output *output)
{
    sonde_put(output, completion_function);

    sonde_put(output, "\n_sonde_commands() {\n    words='--help --version help");
    for (const struct command *const *command = commands; *command; command++)
        if (!(*command)->hidden)
            sonde_put_format(output, " %s", (*command)->name);

    sonde_put(output, "'\n}\n\n_sonde_options() {\n    case $command in\n");
    for (const struct command *const *command = commands; *command; command++) {
        sonde_put_format(output, "    %s) words='--help", (*command)->name);
        put_each_option(output, *command, put_spelling);
        sonde_put(output, "' ;;\n");
    }

    sonde_put(output, "    esac\n}\n\n_sonde_choices() {\n    case $command:$option in\n");
    for (const struct command *const *command = commands; *command; command++)
        put_each_option(output, *command, put_choices);
    sonde_put(output, "    esac\n}\n");
}
