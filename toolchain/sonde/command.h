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

struct option;

/* Checks the value (NULL if the option takes none), and stores it in *option->target. */
typedef bool option_parser(const struct option *option, const char *text,
                           struct sonde_error *error);

struct option {
    const char *name;  /* "output", for --output */
    char letter;       /* 'o', or 0 */
    const char *value; /* "FILE"; NULL if it takes none */
    const char *help;  /* a phrase with no full stop */
    option_parser *parse;
    void *target;
    const char *const *choices; /* NULL-terminated: for option_choice, hints and completion */
};

struct text_list {
    const char **items;
    size_t count, capacity;
};

/* The usual `parse` functions, and the type of their target. */
option_parser option_flag;     /* bool */
option_parser option_text;     /* const char * */
option_parser option_list;     /* struct text_list */
option_parser option_number;   /* uint64_t */
option_parser option_size;     /* uint64_t, in bytes */
option_parser option_duration; /* uint64_t, in ns */
option_parser option_percent;  /* double: "1.5%" and "1.5" are 0.015 */
option_parser option_choice;   /* int, an index into `choices` */

/* Parses each item of "a,b,c". */
bool parse_each(option_parser *parse, const struct option *option, const char *list,
                struct sonde_error *error);

/* The word's index in `choices`; or -1, and a message with the nearest choice or all of them. */
int find_choice(const char *const *choices, const char *word, struct sonde_error *error);

struct option_group {
    const char *title;            /* "Options" */
    const struct option *options; /* ends with {0} */
};

#define OPTION_GROUPS(...) ((const struct option_group *const[]){__VA_ARGS__, NULL})

struct example {
    const char *line;    /* "sonde info app.sonde" */
    const char *meaning; /* a sentence */
};

struct command {
    const char *name;
    const char *summary;                      /* a phrase for the list of commands */
    const char *usage;                        /* what follows "sonde NAME "; one form to a line */
    const char *description;                  /* paragraphs, each on one line; help wraps them */
    const struct option_group *const *groups; /* made by OPTION_GROUPS */
    const struct example *examples;           /* ends with {0} */
    int least_operands, most_operands;
    bool runs_program; /* options end at the first operand: the rest belong to the program */
    bool hidden;       /* left out of the list of commands */
    /* Returns the exit status. The operands end with NULL. */
    int (*run)(char **operands);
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
