/* Cuts the input into words and operators. */
#include "shell.h"
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A byte at a time, so that commands get the input that follows their own line. */
static int fetch(struct input *input)
{
    if (input->text)
        return *input->text ? (unsigned char)*input->text++ : EOF;
    for (;;) {
        if (input->prompt && !input->line_started)
            fputs(input->prompt, stderr);
        unsigned char byte;
        ssize_t size = read(input->fd, &byte, 1);
        if (size >= 0 || errno != EINTR) {
            input->line_started = size == 1 && byte != '\n';
            if (input->prompt)
                input->prompt = "> "; /* until the command is complete */
            return size == 1 ? byte : EOF;
        }
    }
}

static int peek_at(struct input *input, int distance)
{
    while (input->ahead_count <= distance)
        input->ahead[input->ahead_count++] = fetch(input);
    return input->ahead[distance];
}

static int peek(struct input *input)
{
    return peek_at(input, 0);
}

/* Moves the next character to the text, if there is a text. The end is never passed. */
static int take(struct input *input, struct text *text)
{
    int character = peek(input);
    if (character == EOF)
        return EOF;
    input->ahead[0] = input->ahead[1];
    input->ahead_count--;
    if (text)
        text_add(text, (char)character);
    return character;
}

static bool is_one_of(int character, const char *set)
{
    return character > 0 && strchr(set, character);
}

static void take_piece(struct input *input, struct text *word, bool in_quotes);

/* Takes pieces up to and including the closing character. */
static void take_enclosed(struct input *input, struct text *word, char closing)
{
    while (peek(input) != closing && peek(input) != EOF) {
        if (closing == '\'')
            take(input, word);
        else
            take_piece(input, word, closing == '"');
    }
    if (take(input, word) == EOF)
        input->error = closing == ')' ? "a ( is not closed" : "a quote is not closed";
}

/* One character, or all that it quotes or encloses. */
static void take_piece(struct input *input, struct text *word, bool in_quotes)
{
    int character = take(input, word);
    if (character == '\\') {
        take(input, word);
    } else if (character == '$' && peek(input) == '(') {
        take(input, word);
        take_enclosed(input, word, ')');
    } else if (!in_quotes && is_one_of(character, "'\"(")) {
        take_enclosed(input, word, character == '(' ? ')' : (char)character);
    }
}

/* The commands between the parentheses of $(...), when the input stands just inside. */
char *read_substitution(struct input *input)
{
    struct text commands = {0};
    take_enclosed(input, &commands, ')');
    if (!input->error)
        commands.characters[commands.length - 1] = '\0';
    return text_take(&commands);
}

void skip_line(struct input *input)
{
    while (peek(input) != '\n' && peek(input) != EOF)
        take(input, NULL);
}

static void skip_blanks(struct input *input)
{
    for (;;) {
        if (peek(input) == '\\' && peek_at(input, 1) == '\n')
            take(input, NULL);
        else if (!is_one_of(peek(input), " \t\r"))
            break;
        take(input, NULL);
    }
    if (peek(input) == '#')
        skip_line(input);
}

static enum token_kind take_redirection(struct input *input, struct text *text)
{
    if (isdigit(peek(input)))
        take(input, text);
    int direction = take(input, text);
    if (peek(input) == '&' || (direction == '>' && peek(input) == '>'))
        take(input, text);
    return TOKEN_REDIRECTION;
}

static enum token_kind take_operator(struct input *input, struct text *text)
{
    int character = take(input, text);
    if (is_one_of(character, "&|") && peek(input) == character)
        return take(input, text) == '&' ? TOKEN_AND : TOKEN_OR;
    switch (character) {
    case '\n':
        return TOKEN_NEWLINE;
    case ';':
        return TOKEN_SEMICOLON;
    case '&':
        return TOKEN_AMPERSAND;
    case '|':
        return TOKEN_PIPE;
    case '(':
        return TOKEN_OPEN;
    case ')':
        return TOKEN_CLOSE;
    default:
        return TOKEN_END;
    }
}

static bool ends_word(int character)
{
    return character == EOF || is_one_of(character, " \t\r\n;&|()<>");
}

struct token read_token(struct input *input)
{
    struct text text = {0};
    enum token_kind kind = TOKEN_WORD;
    skip_blanks(input);
    if (is_one_of(peek_at(input, isdigit(peek(input)) ? 1 : 0), "<>"))
        kind = take_redirection(input, &text);
    else if (ends_word(peek(input)))
        kind = take_operator(input, &text);
    else
        while (!ends_word(peek(input)))
            take_piece(input, &text, false);
    return (struct token){kind, text_take(&text)};
}
