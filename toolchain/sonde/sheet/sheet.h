/* An answer, described once and written as text, Markdown or JSON.
 *
 * A cell has a `key` for JSON and a `heading` for people; where that is NULL, it is left out.
 * Outside a table, a cell is a field of the JSON object that is open. */
#ifndef SONDE_SHEET_SHEET_H
#define SONDE_SHEET_SHEET_H

#include "analysis/figures.h"
#include "base/output.h"
#include "sonde/sheet/terminal.h"

enum sheet_format {
    SHEET_TEXT,
    SHEET_MARKDOWN,
    SHEET_JSON,
};

struct sheet_cell {
    char *text; /* printable. A stack's names end with '\n', and '\r' opens its kernel part */
    const char *heading;
    enum style style;
    bool is_text;       /* left-aligned, and cut if need be */
    bool is_optional;   /* its column goes first when the terminal is narrow */
    bool keeps_its_end; /* like a path, it is cut at its start */
};

struct sheet_table {
    bool is_open;
    size_t rows, rows_left_out;
    SONDE_ARRAY(struct sheet_cell) cells; /* row by row; every row has the same columns */
    struct sheet_cell *latest;            /* NULL if the latest cell is not shown */
};

struct sheet {
    struct sonde_output output;
    enum sheet_format format;
    struct terminal terminal;
    uint64_t row_limit; /* of each table; 0 is none */
    struct sheet_table table;
    bool needs_separator; /* a comma in JSON, else a blank line before the next block */
};

/* Writes to standard output. */
void sheet_open(struct sheet *sheet, enum sheet_format format);
/* Returns the exit status. */
int sheet_close(struct sheet *sheet);

/* For people only. A sentence is wrapped, and follows the one before without a gap. */
void sheet_gap(struct sheet *sheet);
void sheet_title(struct sheet *sheet, const char *format, ...) SONDE_PRINTF(2, 3);
void sheet_sentence(struct sheet *sheet, enum style style, const char *format, ...)
    SONDE_PRINTF(3, 4);

/* For JSON only. The bracket is '{' or '[', and then '}' or ']'. An array's items have no key. */
void sheet_begin(struct sheet *sheet, const char *key, char bracket);
void sheet_end(struct sheet *sheet, char bracket);
/* True if the caller should now write this key's value to sheet->output. */
bool sheet_key(struct sheet *sheet, const char *key);

void table_begin(struct sheet *sheet, const char *key);
/* Starts a row. False if there is no room for it: then add no cells. */
bool table_row(struct sheet *sheet);
void table_end(struct sheet *sheet);

void cell_weight(struct sheet *sheet, const char *key, const char *heading,
                 const struct sonde_weight *weight, uint64_t amount);
/* A weight that is only a unit. */
#define IN_UNIT(plain) (&(struct sonde_weight){.unit = (plain)})
/* What a column of it is called. */
const char *weight_heading_of(const struct sonde_weight *weight);
void cell_amount(struct sheet *sheet, const char *key, const char *heading, enum sonde_unit unit,
                 uint64_t amount);
void cell_count(struct sheet *sheet, const char *key, const char *heading, uint64_t count);
void cell_time(struct sheet *sheet, const char *key, const char *heading, uint64_t nanoseconds);
/* From 0 to 1 in JSON, and a percentage for people. */
void cell_share(struct sheet *sheet, const char *key, const char *heading, double share);
/* A number in JSON, and `shown` for people. */
void cell_real(struct sheet *sheet, const char *key, const char *heading, double number,
               const char *shown);
void cell_signed(struct sheet *sheet, const char *key, const char *heading, int64_t number);
void cell_text(struct sheet *sheet, const char *key, const char *heading, const char *text);
/* null in JSON, and a dash for people. */
void cell_absent(struct sheet *sheet, const char *key, const char *heading);
void cell_flag(struct sheet *sheet, const char *key, bool flag);
void cell_bar(struct sheet *sheet, double share, int width);

struct named_frame {
    const char *name;
    bool is_kernel;
};

/* Innermost first. It must be the row's last cell. */
void cell_stack(struct sheet *sheet, const struct named_frame *frames, size_t count);

/* These change the cell that was added last, if it is shown. */
void cell_style(struct sheet *sheet, enum style style);
void cell_is_optional(struct sheet *sheet);
void cell_keeps_its_end(struct sheet *sheet);

/* Between the parts of a sheet. */
void put_markdown_text(struct sonde_output *output, const char *text);
void draw_text_table(struct sheet *sheet);
void draw_markdown_table(struct sheet *sheet);

#endif
