/* What a command is made of. commands/NAME.c defines `const struct command command_NAME`;
 * parsing, --help, the man pages and shell completion all come from that one description. */
#ifndef SONDE_COMMAND_H
#define SONDE_COMMAND_H

#include "base/memory.h"
#include "base/output.h"

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};
enum {
    ANY_NUMBER = 1 << 30
};

struct option {
    const char *name;  /* "output", for --output */
    char letter;       /* 'o', or 0 */
    const char *value; /* "FILE"; NULL if it takes none */
    const char *help;  /* a phrase with no full stop */
    /* Checks the value (NULL if it takes none), and stores it in *target. */
    bool (*parse)(const struct option *option, const char *text, struct sonde_error *error);
    void *target;
    const char *const *choices; /* NULL-terminated: for option_choice, hints and completion */
};

struct text_list {
    const char **items;
    size_t count, capacity;
};

/* The usual `parse` functions, and the type of their target. */
bool option_flag(const struct option *, const char *, struct sonde_error *);     /* bool */
bool option_text(const struct option *, const char *, struct sonde_error *);     /* const char * */
bool option_list(const struct option *, const char *, struct sonde_error *);     /* text_list */
bool option_number(const struct option *, const char *, struct sonde_error *);   /* uint64_t */
bool option_size(const struct option *, const char *, struct sonde_error *);     /* uint64_t */
bool option_duration(const struct option *, const char *, struct sonde_error *); /* uint64_t, ns */
bool option_choice(const struct option *, const char *, struct sonde_error *);   /* int, an index */

/* The word's index in `choices`; or -1, and a message with the nearest choice or all of them. */
int find_choice(const char *const *choices, const char *word, struct sonde_error *error);

struct option_group {
    const char *title;            /* "Options" */
    const struct option *options; /* ends with {0} */
};

struct example {
    const char *line;    /* "sonde info app.sonde" */
    const char *meaning; /* a sentence */
};

struct command {
    const char *name;
    const char *summary;                      /* a phrase for the list of commands */
    const char *usage;                        /* what follows "sonde NAME "; one form to a line */
    const char *description;                  /* paragraphs, each on one line; help wraps them */
    const struct option_group *const *groups; /* NULL-terminated */
    const struct example *examples;           /* ends with {0} */
    int least_operands, most_operands;
    bool runs_program; /* options end at the first operand: the rest belong to the program */
    bool hidden;       /* left out of the list of commands */
    /* Returns the exit status. operands[count] is NULL. */
    int (*run)(int count, char **operands);
};

/* All commands, by name; NULL-terminated. */
extern const struct command *const commands[];
extern const struct command *running_command;
/* argv[0], from which the guest images are found. */
extern const char *program_path;

/* Stores the options, and moves the operands to the front. Returns their number, or -1. */
int parse_arguments(const struct command *command, char **arguments, bool *wants_help,
                    struct sonde_error *error);

void print_overview(struct sonde_output *output);
void print_help(struct sonde_output *output, const struct command *command);

/* Each writes one line to standard error, after "sonde: ", with control characters escaped. */
void print_note(const char *format, ...) SONDE_PRINTF(1, 2);
void print_warning(const char *format, ...) SONDE_PRINTF(1, 2);
int print_failure(const struct sonde_error *error);                /* returns EXIT_FAILED */
int print_usage_error(const char *format, ...) SONDE_PRINTF(1, 2); /* returns EXIT_USAGE */

/* Closes the output, and returns EXIT_DONE, or EXIT_FAILED after saying why. */
int finish_output(struct sonde_output *output);

#endif
