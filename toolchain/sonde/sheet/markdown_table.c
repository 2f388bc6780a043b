/* Draws a table in GitHub's Markdown. */
#include "sonde/sheet/sheet.h"

static void put_cell(struct sonde_output *output, char *text)
{
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        if (*text == '\r') {
            sonde_put(output, "<br>kernel: ");
            text++;
        }
        put_markdown_text(output, text);
        if (end[1] && end[1] != '\r')
            sonde_put(output, " ← ");
    }
    put_markdown_text(output, text);
}

void draw_markdown_table(struct sheet *sheet)
{
    struct sonde_output *output = &sheet->output;
    struct sheet_cell *cells = sheet->table.cells.items;
    size_t columns = sheet->table.cells.count / sheet->table.rows;

    sheet_gap(sheet);
    for (size_t i = 0; i < columns; i++)
        sonde_put_format(output, "| %s ", cells[i].heading);
    sonde_put(output, "|\n");
    for (size_t i = 0; i < columns; i++)
        sonde_put(output, cells[i].is_text ? "|:--" : "|--:");
    sonde_put(output, "|\n");
    for (size_t row = 0; row < sheet->table.rows; row++) {
        for (size_t i = 0; i < columns; i++) {
            sonde_put(output, "| ");
            put_cell(output, cells[row * columns + i].text);
            sonde_put_char(output, ' ');
        }
        sonde_put(output, "|\n");
    }
    /* Without it, a sentence that follows would be taken for a row. */
    sonde_put_char(output, '\n');
}
