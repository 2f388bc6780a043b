/* Draws a table in columns that fit the terminal. */
#include "sonde/sheet/sheet.h"

#include <limits.h>

enum {
    GAP = 2,
    COMFORTABLE_TEXT = 26, /* optional columns go before a name gets less than this */
    NARROWEST_TEXT = 8,
    MOST_STACK_LINES = 2
};

struct column {
    int width; /* 0 once it is dropped */
    bool is_text, is_optional;
};

struct pen {
    struct sonde_output *output;
    const struct terminal *terminal;
    int column;
    int spaces; /* owed, and only written if something follows */
};

static int width_of(const char *text)
{
    return text_width(text, strlen(text));
}

static void put_text(struct pen *pen, enum style style, const char *text, size_t size)
{
    if (size == 0)
        return;
    memset(sonde_put_space(pen->output, pen->spaces), ' ', pen->spaces);
    begin_style(pen->output, pen->terminal, style);
    sonde_put_bytes(pen->output, text, size);
    end_style(pen->output, pen->terminal, style);
    pen->column += text_width(text, size);
    pen->spaces = 0;
}

static void put_string(struct pen *pen, enum style style, const char *text)
{
    put_text(pen, style, text, strlen(text));
}

static void skip(struct pen *pen, int spaces)
{
    pen->spaces += SONDE_MAX(spaces, 0);
    pen->column += SONDE_MAX(spaces, 0);
}

static void end_line(struct pen *pen)
{
    sonde_put_char(pen->output, '\n');
    pen->column = pen->spaces = 0;
}

static void put_cut(struct pen *pen, enum style style, const char *text, size_t size, int width)
{
    if (!pen->terminal->has_edge || text_width(text, size) <= width) {
        put_text(pen, style, text, size);
        return;
    }
    const char *ellipsis = pen->terminal->glyphs->ellipsis;
    put_text(pen, style, text, fitting_size(text, size, width - width_of(ellipsis)));
    put_string(pen, style, ellipsis);
}

static void put_end(struct pen *pen, const struct sheet_cell *cell, int width)
{
    const char *ellipsis = pen->terminal->glyphs->ellipsis, *end = cell->text;
    int room = width - width_of(ellipsis);
    end += fitting_size(end, strlen(end), width_of(end) - room);
    if (width_of(end) > room) /* a wide character lies across the cut */
        end += fitting_size(end, strlen(end), 2);
    put_string(pen, cell->style, ellipsis);
    put_string(pen, cell->style, end);
}

/* Writes names up to '\r' or the end, on `lines` at most. */
static void put_chain(struct pen *pen, enum style style, const char *names, int lines)
{
    const struct glyphs *glyphs = pen->terminal->glyphs;
    int edge = pen->terminal->has_edge ? pen->terminal->width : INT_MAX;
    int arrow_width = width_of(glyphs->called_by) + 2, indent = pen->column;
    for (const char *name = names; *name && *name != '\r';) {
        size_t size = strcspn(name, "\n");
        const char *next = name + size + 1;
        int reserved = *next && *next != '\r' ? 1 + width_of(glyphs->ellipsis) : 0;
        if (name != names) {
            if (pen->column + arrow_width + text_width(name, size) + reserved <= edge) {
                skip(pen, 1);
            } else if (--lines > 0) {
                end_line(pen);
                skip(pen, indent + GAP);
            } else {
                skip(pen, 1);
                put_string(pen, STYLE_QUIET, glyphs->ellipsis);
                return;
            }
            put_string(pen, STYLE_QUIET, glyphs->called_by);
            skip(pen, 1);
        }
        put_cut(pen, style, name, size, edge - pen->column - reserved);
        name = next;
    }
}

static void put_stack(struct pen *pen, const struct sheet_cell *cell)
{
    int indent = pen->column;
    put_chain(pen, cell->style, cell->text, MOST_STACK_LINES);
    const char *kernel_part = strchr(cell->text, '\r');
    if (!kernel_part)
        return;
    end_line(pen);
    skip(pen, indent + GAP);
    put_string(pen, STYLE_QUIET, "[k] ");
    put_chain(pen, STYLE_KERNEL, kernel_part + 1, 1);
}

static void put_cell(struct pen *pen, const struct column *column, const char *text,
                     enum style style)
{
    int spare = column->width - width_of(text);
    skip(pen, column->is_text ? 0 : spare);
    put_cut(pen, style, text, strlen(text), column->width);
    skip(pen, column->is_text ? spare : 0);
}

static void put_row(struct pen *pen, const struct column *columns, size_t count,
                    const struct sheet_cell *cells, bool is_heading)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].width == 0)
            continue;
        if (is_heading)
            put_cell(pen, &columns[i], cells[i].heading, STYLE_QUIET);
        else if (strchr(cells[i].text, '\n'))
            put_stack(pen, &cells[i]);
        else if (cells[i].keeps_its_end && pen->terminal->has_edge &&
                 width_of(cells[i].text) > columns[i].width)
            put_end(pen, &cells[i], columns[i].width);
        else
            put_cell(pen, &columns[i], cells[i].text, cells[i].style);
        skip(pen, GAP);
    }
    end_line(pen);
}

static int total_width(const struct column *columns, size_t count, int widest_text)
{
    int total = -GAP;
    for (size_t i = 0; i < count; i++) {
        int width = columns[i].width;
        if (width > 0)
            total += GAP + (columns[i].is_text ? SONDE_MIN(width, widest_text) : width);
    }
    return total;
}

static void fit(struct column *columns, size_t count, const struct terminal *terminal)
{
    for (size_t i = count; terminal->has_edge && i-- > 0;) {
        if (columns[i].is_optional &&
            total_width(columns, count, COMFORTABLE_TEXT) > terminal->width)
            columns[i].width = 0;
    }
    int widest_text = terminal->width;
    while (widest_text > (terminal->has_edge ? NARROWEST_TEXT : COMFORTABLE_TEXT) &&
           total_width(columns, count, widest_text) > terminal->width)
        widest_text--;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].is_text)
            columns[i].width = SONDE_MIN(columns[i].width, widest_text);
    }
}

void draw_text_table(struct sheet *sheet)
{
    const struct sheet_cell *cells = sheet->table.cells.items;
    size_t count = sheet->table.cells.count / sheet->table.rows;
    struct column *columns = sonde_allocate(count, sizeof *columns);
    for (size_t i = 0; i < sheet->table.cells.count; i++) {
        struct column *column = &columns[i % count];
        /* A stack has its arrows to come, and takes what room there is. */
        int width = strchr(cells[i].text, '\n') ? sheet->terminal.width : width_of(cells[i].text);
        column->width = SONDE_MAX(column->width, SONDE_MAX(width, width_of(cells[i].heading)));
        column->is_text |= cells[i].is_text;
        column->is_optional |= cells[i].is_optional;
    }
    fit(columns, count, &sheet->terminal);

    struct pen pen = {.output = &sheet->output, .terminal = &sheet->terminal};
    put_row(&pen, columns, count, cells, true);
    for (size_t row = 0; row < sheet->table.rows && !sheet->output.failure; row++)
        put_row(&pen, columns, count, cells + row * count, false);
    free(columns);
}
