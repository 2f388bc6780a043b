/* Writes man pages in roff. */
#include "sonde/manual/manual.h"

#include "base/text.h"

/* Writes one line of the text, so that roff takes none of it as markup. Returns the next line. */
static const char *put_escaped(struct sonde_output *output, const char *text)
{
    const char *end = text + strcspn(text, "\n");
    if (*text == '.')
        sonde_put(output, "\\&");
    while (text < end) {
        uint32_t character = '?';
        size_t size = sonde_utf8_decode(text, (size_t)(end - text), &character);
        text += SONDE_MAX(size, 1);
        if (character == '-')
            sonde_put(output, "\\-");
        else if (character == '\\')
            sonde_put(output, "\\e");
        else if (character == '\'')
            sonde_put(output, "\\(aq");
        else if (character > '~')
            sonde_put_format(output, "\\[u%04X]", character);
        else
            sonde_put_char(output, (char)character);
    }
    return end + strspn(end, "\n");
}

static const char *put_between(struct sonde_output *output, const char *before, const char *text,
                               const char *after)
{
    sonde_put(output, before);
    text = put_escaped(output, text);
    sonde_put(output, after);
    return text;
}

static void put_title(struct sonde_output *output, const char *page, const char *summary)
{
    sonde_put_format(output, ".TH \"%s\" 1 \"\" \"Sonde " SONDE_VERSION "\" \"Sonde manual\"\n",
                     page);
    put_between(output, ".nh\n.ad l\n.SH NAME\n", page, " \\- ");
    put_between(output, "", summary, "\n");
}

static void put_option(struct sonde_output *output, const struct option *option)
{
    sonde_put(output, ".TP\n");
    if (option->letter)
        sonde_put_format(output, "\\fB\\-%c\\fR, ", option->letter);
    put_between(output, "\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        put_between(output, " \\fI", option->value, "\\fR");
    put_between(output, "\n", option->help, "\n");
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        put_between(output, choice == option->choices ? ".br\nOne of: " : "", *choice,
                    choice[1] ? ",\n" : "\n");
}

static void put_command_page(struct sonde_output *output, const struct command *command)
{
    char *page = sonde_format("sonde-%s", command->name);
    put_title(output, page, command->summary);
    free(page);
    sonde_put(output, ".SH SYNOPSIS\n");
    for (const char *form = command->usage; *form;) {
        sonde_put_format(output, ".B sonde %s\n", command->name);
        form = put_between(output, "", form, "\n.br\n");
    }
    const char *before = ".SH DESCRIPTION\n";
    for (const char *text = command->description; *text; before = ".PP\n")
        text = put_between(output, before, text, "\n");
    for (const struct option_group *const *group = command->groups; *group; group++) {
        put_between(output, group == command->groups ? ".SH OPTIONS\n.SS " : ".SS ",
                    (*group)->title, "\n");
        for (const struct option *option = (*group)->options; option->parse; option++)
            put_option(output, option);
    }
    sonde_put(output, ".SH EXAMPLES\n");
    for (const struct example *example = command->examples; example->line; example++) {
        put_between(output, ".TP\n\\fB", example->line, "\\fR\n");
        put_between(output, "", example->meaning, "\n");
    }
    sonde_put(output, ".SH SEE ALSO\n.BR sonde (1)\n");
}

static void put_overview_page(struct sonde_output *output)
{
    put_title(output, "sonde", "profile kernels, and the programs that run on them");
    sonde_put(output, ".SH SYNOPSIS\n"
                      "\\fBsonde\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIFILE\\fR]\n.br\n"
                      "\\fBsonde \\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
                      ".SH DESCRIPTION\n"
                      "Sonde records what a kernel and its programs do, and answers questions\n"
                      "about the recording. A command that reads takes Sonde's own files and\n"
                      "other profilers', also compressed, and tells the format by content.\n"
                      "The file \\fB\\-\\fR is standard input.\n"
                      ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->hidden)
            continue;
        sonde_put_format(output, ".TP\n.BR sonde\\-%s (1)\n", (*command)->name);
        put_between(output, "", (*command)->summary, "\n");
    }
    sonde_put(output, ".SH EXIT STATUS\n"
                      "0 when done, also with warnings; 1 for bad input or a failed check; 2 for\n"
                      "bad usage. \\fBsonde record\\fR and \\fBsonde boot\\fR pass on the status\n"
                      "of what they ran.\n"
                      ".SH FILES\n"
                      "Both are relative to the folder that holds \\fBsonde\\fR.\n"
                      ".TP\n.I ../share/sonde\n"
                      "The reference kernel and its programs, for each CPU, and the core.\n"
                      ".TP\n.I ../share/doc/sonde\n"
                      "The manual.\n");
}

void print_man_page(struct sonde_output *output, const struct command *command)
{
    if (command)
        put_command_page(output, command);
    else
        put_overview_page(output);
}
