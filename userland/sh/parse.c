/* Builds the tree of one command line, by recursive descent. */
#include "shell.h"
#include <err.h>
#include <string.h>

struct parser {
    struct input *input;
    struct token token;
    bool failed;
};

static struct node *parse_list(struct parser *parser, enum token_kind closing);

static void advance(struct parser *parser)
{
    if (parser->failed)
        return;
    parser->token = read_token(parser->input);
    if (parser->input->error) {
        warnx("syntax error: %s", parser->input->error);
        parser->failed = true;
    }
}

static bool at(const struct parser *parser, enum token_kind kind)
{
    return !parser->failed && parser->token.kind == kind;
}

static void reject(struct parser *parser)
{
    if (at(parser, TOKEN_END) || at(parser, TOKEN_NEWLINE))
        warnx("syntax error: the line ends too soon");
    else if (!parser->failed)
        warnx("syntax error: unexpected '%s'", parser->token.text);
    parser->failed = true;
}

static void skip_newlines(struct parser *parser)
{
    while (at(parser, TOKEN_NEWLINE))
        advance(parser);
}

static void take_word(struct parser *parser, struct words *words)
{
    words_add(words, parser->token.text);
    advance(parser);
}

static struct node *new_node(enum node_kind kind, struct node *left, struct node *right)
{
    struct node *node = allocate(sizeof *node);
    *node = (struct node){.kind = kind, .left = left, .right = right};
    return node;
}

static void parse_redirection(struct parser *parser, struct node *node)
{
    take_word(parser, &node->redirections);
    if (at(parser, TOKEN_WORD))
        take_word(parser, &node->redirections);
    else
        reject(parser);
}

static struct node *parse_subshell(struct parser *parser)
{
    advance(parser);
    struct node *node = new_node(SUBSHELL, parse_list(parser, TOKEN_CLOSE), NULL);
    if (!node->left || !at(parser, TOKEN_CLOSE))
        reject(parser);
    advance(parser);
    while (at(parser, TOKEN_REDIRECTION))
        parse_redirection(parser, node);
    return node;
}

static bool is_assignment(const char *word)
{
    size_t length = name_length(word);
    return length > 0 && word[length] == '=';
}

/* Better refused at once than run as commands named "for" and "do". */
static void refuse_control_flow(struct parser *parser)
{
    static const char *const keywords[] = {"if", "for", "while", "until", "case"};
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        if (at(parser, TOKEN_WORD) && strcmp(parser->token.text, keywords[i]) == 0) {
            warnx("this small shell has no '%s'; busybox's sh does", keywords[i]);
            parser->failed = true;
        }
    }
}

static struct node *parse_command(struct parser *parser)
{
    if (at(parser, TOKEN_OPEN))
        return parse_subshell(parser);
    struct node *node = new_node(COMMAND, NULL, NULL);
    refuse_control_flow(parser);
    if (!at(parser, TOKEN_WORD) && !at(parser, TOKEN_REDIRECTION))
        reject(parser);
    for (;;) {
        if (at(parser, TOKEN_REDIRECTION))
            parse_redirection(parser, node);
        else if (!at(parser, TOKEN_WORD))
            return node;
        else if (!node->words.count && is_assignment(parser->token.text))
            take_word(parser, &node->assignments);
        else
            take_word(parser, &node->words);
    }
}

static struct node *parse_pipeline(struct parser *parser)
{
    struct node *first = parse_command(parser);
    if (!at(parser, TOKEN_PIPE))
        return first;
    advance(parser);
    skip_newlines(parser);
    return new_node(PIPELINE, first, parse_pipeline(parser));
}

static struct node *parse_conditions(struct parser *parser)
{
    struct node *node = parse_pipeline(parser);
    while (at(parser, TOKEN_AND) || at(parser, TOKEN_OR)) {
        enum node_kind kind = at(parser, TOKEN_AND) ? AND : OR;
        advance(parser);
        skip_newlines(parser);
        node = new_node(kind, node, parse_pipeline(parser));
    }
    return node;
}

/* Stops at the closing token, so that nothing of the next line is read before this one runs. */
static struct node *parse_list(struct parser *parser, enum token_kind closing)
{
    struct node *list = NULL;
    for (;;) {
        if (closing != TOKEN_NEWLINE)
            skip_newlines(parser);
        if (parser->failed || at(parser, closing) || at(parser, TOKEN_END))
            return list;
        struct node *node = parse_conditions(parser);
        if (at(parser, TOKEN_AMPERSAND))
            node = new_node(BACKGROUND, node, NULL);
        if (at(parser, TOKEN_AMPERSAND) || at(parser, TOKEN_SEMICOLON))
            advance(parser);
        else if (!at(parser, closing) && !at(parser, TOKEN_NEWLINE) && !at(parser, TOKEN_END))
            reject(parser);
        list = list ? new_node(SEQUENCE, list, node) : node;
    }
}

bool parse_line(struct input *input, struct node **line)
{
    struct parser parser = {.input = input};
    advance(&parser);
    if (at(&parser, TOKEN_END))
        return false;
    *line = parse_list(&parser, TOKEN_NEWLINE);
    if (!parser.failed)
        return true;

    *line = NULL;
    last_status = STATUS_MISUSE;
    input->error = NULL;
    if (!interactive)
        return false;
    if (parser.token.kind != TOKEN_NEWLINE)
        skip_line(input);
    return true;
}
