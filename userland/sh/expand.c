/* Turns words as typed into arguments: variables, $(...), splitting at blanks, quote removal. */
#include "shell.h"
#include <ctype.h>
#include <string.h>

struct expansion {
    struct words *fields; /* null when the word stays one, and matches no files */
    struct text literal;
    struct text pattern;
    bool started; /* even an empty field counts, if it was quoted */
    bool has_wildcard;
};

static void add(struct expansion *expansion, char character, bool quoted)
{
    bool wildcard = !quoted && (character == '*' || character == '?');
    text_add(&expansion->literal, character);
    if (!wildcard && strchr("*?\\", character))
        text_add(&expansion->pattern, '\\');
    text_add(&expansion->pattern, character);
    expansion->has_wildcard |= wildcard;
    expansion->started = true;
}

static void end_field(struct expansion *expansion)
{
    struct words *fields = expansion->fields;
    size_t count = fields->count;
    if (expansion->has_wildcard)
        add_matching_paths(fields, text_take(&expansion->pattern));
    if (expansion->started && fields->count == count)
        words_add(fields, text_take(&expansion->literal));
    *expansion = (struct expansion){.fields = fields};
}

static void add_value(struct expansion *expansion, const char *value, bool quoted)
{
    for (; *value; value++) {
        if (!quoted && expansion->fields && isspace(*value))
            end_field(expansion);
        else
            add(expansion, *value, quoted);
    }
}

/* Reads what follows a $, and returns its value. */
static const char *read_dollar(const char **word)
{
    const char *name = *word;
    if (*name == '(') {
        struct input input = {.text = name + 1};
        const char *commands = read_substitution(&input);
        *word = input.text;
        return capture_output(commands);
    }
    bool braced = *name == '{';
    name += braced;
    size_t length = *name && strchr("?!$#0123456789", *name) ? 1 : name_length(name);
    if (!length || (braced && name[length] != '}'))
        return "$";
    *word = name + length + braced;
    return get_variable(memcpy(allocate(length + 1), name, length));
}

static void expand(struct expansion *expansion, const char *word)
{
    char quote = '\0';
    while (*word) {
        char character = *word++;
        if (character == quote) {
            quote = '\0';
        } else if (!quote && (character == '\'' || character == '"')) {
            quote = character;
            expansion->started = true;
        } else if (quote != '\'' && character == '$') {
            add_value(expansion, read_dollar(&word), quote);
        } else if (quote != '\'' && character == '\\' && *word &&
                   (!quote || strchr("\"$`\\\n", *word))) {
            if (*word != '\n')
                add(expansion, *word, true);
            word++;
        } else {
            add(expansion, character, quote);
        }
    }
}

struct words expand_words(const struct words *words)
{
    struct words fields = {0};
    for (size_t i = 0; i < words->count; i++) {
        struct expansion expansion = {.fields = &fields};
        expand(&expansion, words->items[i]);
        end_field(&expansion);
    }
    return fields;
}

char *expand_to_one(const char *word)
{
    struct expansion expansion = {0};
    expand(&expansion, word);
    return text_take(&expansion.literal);
}
