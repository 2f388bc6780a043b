/* Parses a command line by the command's tables of options. */
#include "sonde/command.h"

#include "analysis/figures.h"
#include "base/text.h"

bool option_flag(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)text, (void)error;
    *(bool *)option->target = true;
    return true;
}

bool option_text(const struct option *option, const char *text, struct sonde_error *error)
{
    *(const char **)option->target = text;
    return *text || sonde_fail(error, "the value is empty");
}

bool option_list(const struct option *option, const char *text, struct sonde_error *error)
{
    SONDE_APPEND(*(struct text_list *)option->target, text);
    return *text || sonde_fail(error, "the value is empty");
}

bool option_number(const struct option *option, const char *text, struct sonde_error *error)
{
    return sonde_parse_number(text, option->target) ||
           sonde_fail(error, "'%s' is not a whole number", text);
}

bool option_size(const struct option *option, const char *text, struct sonde_error *error)
{
    return sonde_parse_size(text, option->target) ||
           sonde_fail(error, "'%s' is not a size such as 4096, 64K or 16M", text);
}

bool option_duration(const struct option *option, const char *text, struct sonde_error *error)
{
    return sonde_parse_duration(text, option->target) ||
           sonde_fail(error, "'%s' is not a time such as 1.5s, 20ms or 300us", text);
}

bool option_percent(const struct option *option, const char *text, struct sonde_error *error)
{
    return sonde_parse_percent(text, option->target) ||
           sonde_fail(error, "'%s' is not a percentage, such as 0.5%%", text);
}

bool parse_each(option_parser *parse, const struct option *option, const char *list,
                struct sonde_error *error)
{
    for (;; list++) {
        size_t length = strcspn(list, ",");
        char *item = sonde_duplicate(list, length);
        bool parsed = parse(option, item, error);
        free(item);
        list += length;
        if (!parsed || !*list)
            return parsed;
    }
}

int find_choice(const char *const *choices, const char *word, struct sonde_error *error)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], word) == 0)
            return i;
    struct sonde_output list;
    sonde_output_to_memory(&list);
    const char *nearest = sonde_nearest_word(word, choices);
    if (nearest)
        sonde_put_format(&list, "did you mean '%s'? ", nearest);
    sonde_put(&list, nearest ? "Choose from" : "choose from");
    for (int i = 0; choices[i]; i++)
        sonde_put_format(&list, "%s %s", i ? "," : "", choices[i]);
    sonde_fail(error, "'%s' is not known; %s", word, sonde_buffer_text(&list.buffer));
    sonde_output_discard(&list);
    return -1;
}

bool option_choice(const struct option *option, const char *text, struct sonde_error *error)
{
    return (*(int *)option->target = find_choice(option->choices, text, error)) >= 0;
}

struct parser {
    SONDE_ARRAY(const struct option *) options;
    char **next;
    struct sonde_error *error;
};

/* `value` is what was attached to the option's own word, or NULL. */
static bool apply(struct parser *parser, const struct option *option, const char *spelling,
                  const char *value)
{
    if (!option->value && value)
        return sonde_fail(parser->error, "%s takes no value", spelling);
    if (option->value && !value) {
        if (!*parser->next)
            return sonde_fail(parser->error, "%s needs a value: %s", spelling, option->value);
        value = *parser->next++;
    }
    return option->parse(option, value, parser->error) ||
           sonde_fail_within(parser->error, "%s", spelling);
}

static bool refuse_option(const struct parser *parser, const char *spelling, const char *name)
{
    struct text_list names = {0};
    for (size_t i = 0; i < parser->options.count; i++)
        SONDE_APPEND(names, parser->options.items[i]->name);
    SONDE_APPEND(names, NULL);
    const char *nearest = sonde_nearest_word(name, names.items);
    free(names.items);
    if (nearest)
        return sonde_fail(parser->error, "unknown option %s; did you mean --%s?", spelling,
                          nearest);
    return sonde_fail(parser->error, "unknown option %s", spelling);
}

static const struct option *find_option(const struct parser *parser, const char *name, char letter)
{
    for (size_t i = 0; i < parser->options.count; i++) {
        const struct option *option = parser->options.items[i];
        if (name ? strcmp(option->name, name) == 0 : option->letter == letter)
            return option;
    }
    return NULL;
}

static bool parse_long(struct parser *parser, const char *word)
{
    size_t length = strcspn(word, "=");
    char *spelling = sonde_duplicate(word, length);
    const struct option *option = find_option(parser, spelling + 2, 0);
    bool parsed = option ? apply(parser, option, spelling, word[length] ? word + length + 1 : NULL)
                         : refuse_option(parser, spelling, spelling + 2);
    free(spelling);
    return parsed;
}

static bool parse_letters(struct parser *parser, const char *word)
{
    /* -tree means --tree, not -t ree. */
    if (word[2] && find_option(parser, word + 1, 0))
        return refuse_option(parser, word, word + 1);
    for (const char *at = word + 1; *at; at++) {
        const char spelling[] = {'-', *at, '\0'};
        const struct option *option = find_option(parser, NULL, *at);
        if (!option)
            return refuse_option(parser, at == word + 1 ? word : spelling, word + 1);
        if (option->value)
            return apply(parser, option, spelling, at[1] ? at + 1 : NULL);
        if (!apply(parser, option, spelling, NULL))
            return false;
    }
    return true;
}

int parse_arguments(const struct command *command, char **arguments, bool *wants_help,
                    struct sonde_error *error)
{
    struct parser parser = {.next = arguments, .error = error};
    const struct option help = {"help", 'h', .parse = option_flag, .target = wants_help};
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option *option = (*group)->options; option->parse; option++)
            SONDE_APPEND(parser.options, option);
    SONDE_APPEND(parser.options, &help);

    int count = 0;
    bool parsed = true, options_ended = false;
    while (parsed && *parser.next && !*wants_help) {
        char *word = *parser.next++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            arguments[count++] = word;
            options_ended |= command->runs_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            parsed = word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word);
        }
    }
    arguments[count] = NULL;
    free(parser.options.items);
    return parsed ? count : -1;
}
