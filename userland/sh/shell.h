/* The shell's parts: input is parsed into a tree, whose words are expanded as it is run. */
#ifndef SH_SHELL_H
#define SH_SHELL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    STATUS_MISUSE = 2,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128
};

/* memory.c: everything here lives until the command line has been run. */
struct text {
    char *characters; /* terminated, or null while empty */
    size_t length, capacity;
};

struct words {
    char **items; /* ends with a null, or is null while empty */
    size_t count, capacity;
};

void *allocate(size_t size);
void release_allocations(void);
void text_add(struct text *text, char character);
char *text_take(struct text *text);
void words_add(struct words *words, char *word);

/* lex.c */
struct input {
    const char *text; /* if null, fd is read */
    int fd;
    int ahead[2]; /* characters seen but not yet taken */
    int ahead_count;
    bool line_started;
    const char *prompt; /* null unless a person is typing */
    const char *error;
};

enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_WORD,
    TOKEN_REDIRECTION,
    TOKEN_SEMICOLON,
    TOKEN_AMPERSAND,
    TOKEN_PIPE,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_OPEN,
    TOKEN_CLOSE,
};

struct token {
    enum token_kind kind;
    char *text; /* as it was typed, with its quotes */
};

struct token read_token(struct input *input);
void skip_line(struct input *input);
char *read_substitution(struct input *input);

/* parse.c */
enum node_kind {
    COMMAND,
    SUBSHELL,
    PIPELINE,
    AND,
    OR,
    SEQUENCE,
    BACKGROUND
};

struct node {
    enum node_kind kind;
    struct node *left, *right;
    struct words assignments, words;
    struct words redirections; /* in pairs: the operator, such as 2>>, then its target */
};

/* Returns false at the end of the input. A blank or wrong line leaves *line null. */
bool parse_line(struct input *input, struct node **line);

/* variables.c */
extern int last_status;
extern pid_t shell_pid, last_background_pid;
extern char **parameters; /* $0, $1 and so on */

size_t name_length(const char *text);
const char *get_variable(const char *name);
void assign(const char *assignment, bool exported);

/* expand.c */
struct words expand_words(const struct words *words);
char *expand_to_one(const char *word);

/* glob.c: in a pattern, a backslash makes the next character literal. */
void add_matching_paths(struct words *words, const char *pattern);

/* redirect.c */
enum {
    REDIRECTABLE_FDS = 10
};

struct saved_files {
    bool changed[REDIRECTABLE_FDS];
    int copies[REDIRECTABLE_FDS];
};

bool redirect(const struct words *redirections, struct saved_files *saved);
void restore_files(const struct saved_files *saved);
void move_fd(int from, int to);

/* jobs.c */
void add_job(pid_t pid);
int wait_for_child(pid_t pid);
int wait_for_job(pid_t pid);
void wait_for_all_jobs(void);

/* builtins.c */
typedef int builtin(char **arguments);
builtin *find_builtin(const char *name);

/* run.c */
extern bool interactive;

int run_input(struct input *input);
char *capture_output(const char *commands);

#endif
