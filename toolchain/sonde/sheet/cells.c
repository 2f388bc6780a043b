/* Tables and their cells: written at once as JSON, or kept until the columns can be measured. */
#include "sonde/sheet/sheet.h"

#include <inttypes.h>
#include <math.h>

void table_begin(struct sheet *sheet, const char *key)
{
    sheet_begin(sheet, key, '[');
    sheet->table = (struct sheet_table){.is_open = true};
}

bool table_row(struct sheet *sheet)
{
    struct sheet_table *table = &sheet->table;
    if (sheet->output.failure || (sheet->row_limit && table->rows == sheet->row_limit)) {
        table->rows_left_out++;
        return false;
    }
    if (table->rows++ > 0)
        sheet_end(sheet, '}');
    sheet_begin(sheet, NULL, '{');
    return true;
}

void table_end(struct sheet *sheet)
{
    struct sheet_table *table = &sheet->table;
    if (table->rows > 0)
        sheet_end(sheet, '}');
    sheet_end(sheet, ']');
    if (table->cells.count > 0) {
        if (sheet->format == SHEET_TEXT)
            draw_text_table(sheet);
        else
            draw_markdown_table(sheet);
        sheet->needs_separator = sheet->format == SHEET_TEXT;
    }
    if (table->rows_left_out)
        sheet_sentence(sheet, STYLE_QUIET, "%s and %s more; --limit 0 shows all.",
                       sheet->terminal.glyphs->ellipsis,
                       sonde_count_figure(table->rows_left_out).text);
    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.items[i].text);
    free(table->cells.items);
    *table = (struct sheet_table){0};
}

/* Every cell begins here, and is then kept if it is shown. */
static bool shows(struct sheet *sheet, const char *heading)
{
    sheet->table.latest = NULL;
    return heading && sheet->table.is_open && sheet->format != SHEET_JSON;
}

/* Takes `text` over. */
static void keep(struct sheet *sheet, const char *heading, char *text, bool is_text)
{
    sheet->table.latest = SONDE_PUSH(sheet->table.cells);
    *sheet->table.latest =
        (struct sheet_cell){.text = text, .heading = heading, .is_text = is_text};
}

void cell_weight(struct sheet *sheet, const char *key, const char *heading,
                 const struct sonde_weight *weight, uint64_t amount)
{
    if (sheet_key(sheet, key))
        sonde_put(&sheet->output, sonde_weight_digits(weight, amount).text);
    if (shows(sheet, heading))
        keep(sheet, heading, sonde_format("%s", sonde_weight_figure(weight, amount).text), false);
}

void cell_amount(struct sheet *sheet, const char *key, const char *heading, enum sonde_unit unit,
                 uint64_t amount)
{
    cell_weight(sheet, key, heading, IN_UNIT(unit), amount);
}

const char *weight_heading_of(const struct sonde_weight *weight)
{
    static const char *const headings[] = {"Events",       "Time",  "Bytes",
                                           "Instructions", "Calls", "Cycles"};
    if (weight->unit != SONDE_UNIT_COUNT)
        return headings[weight->unit];
    if (weight->measure == SONDE_MEASURE_AMOUNT)
        return weight->title;
    return weight->is_sampled ? "Samples" : "Events";
}

void cell_count(struct sheet *sheet, const char *key, const char *heading, uint64_t count)
{
    cell_amount(sheet, key, heading, SONDE_UNIT_COUNT, count);
}

void cell_time(struct sheet *sheet, const char *key, const char *heading, uint64_t nanoseconds)
{
    cell_amount(sheet, key, heading, SONDE_UNIT_TIME, nanoseconds);
}

void cell_real(struct sheet *sheet, const char *key, const char *heading, double number,
               const char *shown)
{
    if (sheet_key(sheet, key)) {
        if (!isfinite(number))
            sonde_put(&sheet->output, "null");
        else if (number == floor(number))
            sonde_put_format(&sheet->output, "%.17g", number);
        else
            sonde_put_format(&sheet->output, "%.9g", number);
    }
    if (shows(sheet, heading))
        keep(sheet, heading, sonde_format("%s", shown), false);
}

void cell_share(struct sheet *sheet, const char *key, const char *heading, double share)
{
    cell_real(sheet, key, heading, share, sonde_share_figure(share).text);
}

void cell_signed(struct sheet *sheet, const char *key, const char *heading, int64_t number)
{
    if (sheet_key(sheet, key))
        sonde_put_signed(&sheet->output, number);
    if (shows(sheet, heading))
        keep(sheet, heading, sonde_format("%" PRId64, number), false);
}

void cell_text(struct sheet *sheet, const char *key, const char *heading, const char *text)
{
    if (sheet_key(sheet, key))
        sonde_put_json(&sheet->output, text);
    if (shows(sheet, heading))
        keep(sheet, heading, sonde_printable_copy(text), true);
}

void cell_absent(struct sheet *sheet, const char *key, const char *heading)
{
    cell_real(sheet, key, heading, NAN, "-");
}

void cell_flag(struct sheet *sheet, const char *key, bool flag)
{
    if (sheet_key(sheet, key))
        sonde_put(&sheet->output, flag ? "true" : "false");
}

void cell_bar(struct sheet *sheet, double share, int width)
{
    if (!shows(sheet, ""))
        return;
    struct sonde_buffer bar = {0};
    for (int eighths = (int)(share * width * 8 + 0.5); eighths > 0; eighths -= 8) {
        const char *block = sheet->terminal.glyphs->bar[SONDE_MIN(eighths, 8)];
        sonde_buffer_append(&bar, block, strlen(block));
    }
    keep(sheet, "", sonde_buffer_text(&bar), true);
    cell_style(sheet, STYLE_QUIET);
    cell_is_optional(sheet);
}

static void write_json_stack(struct sheet *sheet, const struct named_frame *frames, size_t count,
                             size_t kernel_frames)
{
    sheet_key(sheet, "stack");
    sonde_put_char(&sheet->output, '[');
    for (size_t i = 0; i < count; i++) {
        sonde_put(&sheet->output, i ? "," : "");
        sonde_put_json(&sheet->output, frames[i].name);
    }
    sonde_put_char(&sheet->output, ']');
    cell_count(sheet, "kernel_frames", NULL, kernel_frames);
}

static void put_names(struct sonde_output *text, const struct named_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sonde_put_printable(text, frames[i].name);
        sonde_put_char(text, '\n');
        if (!frames[i].is_kernel && strcmp(frames[i].name, "main") == 0)
            break; /* what calls main is the same in every stack */
    }
}

void cell_stack(struct sheet *sheet, const struct named_frame *frames, size_t count)
{
    size_t kernel_frames = 0;
    while (kernel_frames < count && frames[kernel_frames].is_kernel)
        kernel_frames++;
    if (sheet->format == SHEET_JSON) {
        write_json_stack(sheet, frames, count, kernel_frames);
        return;
    }
    /* The program's part says who asked, so it comes first, with the kernel's below it. */
    struct sonde_output text;
    sonde_output_to_memory(&text);
    if (count == 0)
        sonde_put(&text, "[no stack]\n");
    put_names(&text, frames + kernel_frames, count - kernel_frames);
    if (kernel_frames > 0 && kernel_frames < count)
        sonde_put_char(&text, '\r');
    put_names(&text, frames, kernel_frames);
    keep(sheet, "Stack", sonde_duplicate(text.buffer.items, text.buffer.count), true);
    cell_style(sheet, count > 0 && kernel_frames == count ? STYLE_KERNEL : STYLE_PLAIN);
    sonde_output_discard(&text);
}

void cell_style(struct sheet *sheet, enum style style)
{
    if (sheet->table.latest)
        sheet->table.latest->style = style;
}

void cell_is_optional(struct sheet *sheet)
{
    if (sheet->table.latest)
        sheet->table.latest->is_optional = true;
}

void cell_keeps_its_end(struct sheet *sheet)
{
    if (sheet->table.latest)
        sheet->table.latest->keeps_its_end = true;
}
