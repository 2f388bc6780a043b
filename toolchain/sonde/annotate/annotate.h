/* The weight of each instruction and source line of one function. */
#ifndef SONDE_ANNOTATE_ANNOTATE_H
#define SONDE_ANNOTATE_ANNOTATE_H

#include "sonde/report/report.h"
#include "symbols/object.h"

struct tally {
    uint64_t self, total;
    size_t last_stack; /* plus one, so that recursion counts once */
};

struct annotation {
    const struct sonde_function *function;
    struct sonde_object *object;
    const struct sonde_symbol *symbol;
    struct tally tally;

    const struct sonde_instruction *instructions;
    struct tally *by_instruction;
    size_t instruction_count;

    /* Its own source. Inlined code is charged to the line that calls it. */
    const char *file; /* NULL without debug information */
    struct source_tally {
        uint32_t line;
        struct tally tally;
    } * by_line; /* the lines that have code, in order */
    size_t line_count;
};

/* Starts with the first three fields set. False if the function cannot be disassembled. */
bool annotate(struct annotation *annotation, struct sonde_profile *profile,
              const struct sonde_totals *totals, struct sonde_error *error);
void show_annotation(const struct report *report, const struct annotation *annotation,
                     uint64_t whole);
void free_annotation(struct annotation *annotation);

#endif
