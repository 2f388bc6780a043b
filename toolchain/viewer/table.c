/* Codes each column of a table in the shortest of four ways. */
#include "viewer/table.h"

/* A number is written from its low end: digits in base 64, from '?' to '~', and a last one in
 * base 28, from ' ' to ';'. Unlike base64 over bytes, this keeps a small number to one character.
 */
enum {
    FIRST_DIGIT = '?',
    DIGITS = 64,
    FIRST_LAST_DIGIT = ' ',
    LAST_DIGITS = 28
};

/* A column's text starts with its coding. */
enum {
    AS_DIFFERENCES = 1, /* from the row before, zigzag coded */
    AS_RUNS = 2,        /* each number is followed by how often it repeats */
    CODINGS = 4
};

void table_add_columns(struct table *table, const char *const *names)
{
    for (; *names; names++)
        SONDE_APPEND(table->columns, (struct column){.name = *names});
}

void table_add_row(struct table *table, const uint64_t *values)
{
    for (size_t i = 0; i < table->columns.count; i++)
        sonde_buffer_uleb(&table->columns.items[i].values, values[i]);
    table->rows++;
}

static void append_number(struct sonde_buffer *text, uint64_t number)
{
    for (; number >= LAST_DIGITS; number /= DIGITS)
        SONDE_APPEND(*text, (uint8_t)(FIRST_DIGIT + number % DIGITS));
    SONDE_APPEND(*text, (uint8_t)(FIRST_LAST_DIGIT + number));
}

static uint64_t number_for(const uint64_t *values, size_t row, unsigned coding)
{
    if (!(coding & AS_DIFFERENCES))
        return values[row];
    return sonde_zigzag64(values[row] - (row > 0 ? values[row - 1] : 0));
}

/* Gives up once the text is as long as `limit`. */
static struct sonde_buffer encode(const uint64_t *values, size_t rows, unsigned coding,
                                  size_t limit)
{
    struct sonde_buffer text = {0};
    append_number(&text, coding);
    for (size_t row = 0; row < rows && text.count < limit;) {
        uint64_t number = number_for(values, row++, coding);
        append_number(&text, number);
        if (coding & AS_RUNS) {
            size_t second = row;
            while (row < rows && number_for(values, row, coding) == number)
                row++;
            append_number(&text, row - second);
        }
    }
    return text;
}

static uint32_t store_column(struct column_store *store, const uint64_t *values, size_t rows)
{
    struct sonde_buffer best = encode(values, rows, CODINGS - 1, SIZE_MAX);
    for (unsigned coding = CODINGS - 1; coding-- > 0;) {
        struct sonde_buffer text = encode(values, rows, coding, best.count);
        if (text.count < best.count) {
            sonde_buffer_free(&best);
            best = text;
        } else {
            sonde_buffer_free(&text);
        }
    }
    uint32_t line = sonde_intern(&store->texts, best.items, best.count);
    sonde_buffer_free(&best);
    return line;
}

void table_write(struct table *table, struct column_store *store, struct sonde_output *json)
{
    uint64_t *values = sonde_allocate(table->rows, sizeof *values);
    sonde_put_format(json, "{\"rows\":%zu,\"columns\":{", table->rows);
    for (size_t i = 0, unnamed = 0; i < table->columns.count; i++) {
        struct column *column = &table->columns.items[i];
        struct sonde_bytes bytes = sonde_bytes_of(column->values.items, column->values.count);
        bool holds_stacks = strcmp(column->name, "stack") == 0 || strstr(column->name, "Stack");
        for (size_t row = 0; row < table->rows; row++) {
            uint64_t value = sonde_bytes_uleb(&bytes);
            values[row] = holds_stacks ? store->stack_numbers[value] : value;
        }
        sonde_buffer_free(&column->values);
        sonde_put_format(json, "%s\"%s", i ? "," : "", column->name);
        if (!*column->name)
            sonde_put_unsigned(json, unnamed++);
        sonde_put_format(json, "\":%u", (unsigned)store_column(store, values, table->rows));
    }
    sonde_put(json, "}}");
    free(values);
    free(table->columns.items);
    *table = (struct table){0};
}

void column_store_write(const struct column_store *store, struct sonde_output *output)
{
    for (size_t i = 0; i < store->texts.count; i++) {
        sonde_put_bytes(output, store->texts.items[i].text, store->texts.items[i].size);
        sonde_put_char(output, '\n');
    }
}
