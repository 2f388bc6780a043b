/* Prints --help from the commands' descriptions. */
#include "sonde/command.h"

enum {
    PAGE_WIDTH = 80,
    OPTION_COLUMN = 26,
    SUMMARY_COLUMN = 12,
    MEANING_COLUMN = 6
};

/* Wraps one line of text at `indent`, when `column` columns are taken. Returns the next line. */
static const char *put_wrapped(struct sonde_output *output, const char *text, int column,
                               int indent)
{
    for (bool first = true; *text && *text != '\n'; first = false) {
        int length = (int)strcspn(text, " \n");
        if (first ? column > 0 && column + 2 > indent : column + 1 + length > PAGE_WIDTH) {
            sonde_put_char(output, '\n');
            column = 0;
        }
        int gap = column < indent ? indent - column : column > 0;
        sonde_put_format(output, "%*s%.*s", gap, "", length, text);
        column += gap + length;
        text += length + strspn(text + length, " ");
    }
    sonde_put_char(output, '\n');
    return text + strspn(text, "\n");
}

static void put_option(struct sonde_output *output, const struct option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    char *spelling = sonde_format("  %3s --%s%s%s", option->letter ? letter : "", option->name,
                                  option->value ? " " : "", option->value ? option->value : "");
    sonde_put(output, spelling);
    put_wrapped(output, option->help, (int)strlen(spelling), OPTION_COLUMN);
    free(spelling);
}

void print_help(struct sonde_output *output, const struct command *command)
{
    const char *label = "Usage:";
    for (const char *form = command->usage; *form; label = "") {
        int length = (int)strcspn(form, "\n");
        sonde_put_format(output, "%-6s sonde %s %.*s\n", label, command->name, length, form);
        form += length + (form[length] == '\n');
    }
    for (const char *text = command->description; *text;) {
        sonde_put_char(output, '\n');
        text = put_wrapped(output, text, 0, 0);
    }
    for (const struct option_group *const *group = command->groups; *group; group++) {
        sonde_put_format(output, "\n%s:\n", (*group)->title);
        for (const struct option *option = (*group)->options; option->parse; option++)
            put_option(output, option);
    }
    sonde_put(output, "\nExamples:\n");
    for (const struct example *example = command->examples; example->line; example++) {
        sonde_put_format(output, "  %s\n", example->line);
        put_wrapped(output, example->meaning, 0, MEANING_COLUMN);
    }
}

void print_overview(struct sonde_output *output)
{
    sonde_put(output, "Usage: sonde COMMAND [OPTION]... [FILE]\n\n"
                      "Sonde profiles kernels, and the programs that run on them.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->hidden)
            continue;
        sonde_put_format(output, "  %s", (*command)->name);
        put_wrapped(output, (*command)->summary, (int)strlen((*command)->name) + 2, SUMMARY_COLUMN);
    }
    sonde_put(output, "\nExamples:\n"
                      "  sonde trace --elf kernel.elf -- make qemu\n"
                      "      Profiles your own kernel, unchanged, and writes kernel.sonde.\n"
                      "  sonde record -- ./app\n"
                      "      Samples a program on Sonde's own kernel, and writes app.sonde.\n"
                      "  sonde report kernel.sonde\n"
                      "      Lists the busiest functions.\n"
                      "  sonde view kernel.sonde\n"
                      "      Shows the same as a web page.\n\n"
                      "'sonde COMMAND --help' tells more, and 'sonde --version' the version.\n");
}
