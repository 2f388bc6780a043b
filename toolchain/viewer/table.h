/* Tables of numbers, written as compact columns of text. page/data/columns.js reads them. */
#ifndef SONDE_VIEWER_TABLE_H
#define SONDE_VIEWER_TABLE_H

#include "base/map.h"
#include "base/output.h"

struct column {
    const char *name;
    struct sonde_buffer values; /* LEB128 */
};

struct table {
    SONDE_ARRAY(struct column) columns;
    size_t rows;
};

/* The text of all of a page's columns. Equal columns are kept once. */
struct column_store {
    struct sonde_interner texts;
    const uint32_t *stack_numbers; /* what a column of stacks is translated by */
};

/* `names` is NULL-terminated, and the names must outlive the table. A column named "" goes by its
 * position among the unnamed ones. */
void table_add_columns(struct table *table, const char *const *names);
/* One value for each column. */
void table_add_row(struct table *table, const uint64_t *values);

#define TABLE_COLUMNS(table, ...) table_add_columns(table, (const char *const[]){__VA_ARGS__, NULL})
#define TABLE_ROW(table, ...) table_add_row(table, (const uint64_t[]){__VA_ARGS__})

/* Moves the columns to the store, writes a JSON object that says where they are, and frees the
 * table. */
void table_write(struct table *table, struct column_store *store, struct sonde_output *json);

/* One line for each column. It holds no '<', so HTML takes it as it is. */
void column_store_write(const struct column_store *store, struct sonde_output *output);

#endif
