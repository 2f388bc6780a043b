/* A sheet's frame: its sentences, titles and JSON structure. */
#include "sonde/sheet/sheet.h"

#include "sonde/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_SENTENCE = 2048,
    WIDEST_PROSE = 100
};

void sheet_open(struct sheet *sheet, enum sheet_format format)
{
    *sheet = (struct sheet){.format = format, .terminal = inspect_terminal()};
    sonde_output_to_descriptor(&sheet->output, STDOUT_FILENO);
    if (format != SHEET_TEXT)
        sheet->terminal.has_colour = false;
    if (format == SHEET_JSON)
        sonde_put_char(&sheet->output, '{');
}

int sheet_close(struct sheet *sheet)
{
    if (sheet->format == SHEET_JSON)
        sonde_put(&sheet->output, "}\n");
    return finish_output(&sheet->output);
}

void put_markdown_text(struct sonde_output *output, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~#@$", *text))
            sonde_put_char(output, '\\');
        sonde_put_char(output, *text);
    }
}

void sheet_gap(struct sheet *sheet)
{
    if (sheet->format == SHEET_JSON)
        return;
    if (sheet->needs_separator)
        sonde_put_char(&sheet->output, '\n');
    sheet->needs_separator = false;
}

static void put_wrapped(struct sheet *sheet, enum style style, const char *text)
{
    const char *lead = style == STYLE_WARNING ? "! " : "";
    int width = SONDE_MIN(sheet->terminal.width, WIDEST_PROSE) - (int)strlen(lead);
    while (*text) {
        size_t size = strlen(text), fitting = fitting_size(text, size, width), cut = fitting;
        while (cut > 0 && cut < size && text[cut] != ' ')
            cut--;
        if (cut == 0)
            cut = sheet->terminal.has_edge ? fitting : strcspn(text, " ");
        begin_style(&sheet->output, &sheet->terminal, style);
        sonde_put(&sheet->output, lead);
        sonde_put_bytes(&sheet->output, text, cut);
        end_style(&sheet->output, &sheet->terminal, style);
        sonde_put_char(&sheet->output, '\n');
        text += cut + strspn(text + cut, " ");
        lead = *lead ? "  " : "";
    }
}

static void put_paragraph(struct sheet *sheet, enum style style, bool is_title, const char *format,
                          va_list arguments) SONDE_PRINTF(4, 0);

static void put_paragraph(struct sheet *sheet, enum style style, bool is_title, const char *format,
                          va_list arguments)
{
    if (sheet->format == SHEET_JSON)
        return;
    char raw[LONGEST_SENTENCE];
    vsnprintf(raw, sizeof raw, format, arguments);
    char *text = sonde_printable_copy(raw);
    if (sheet->format == SHEET_TEXT) {
        put_wrapped(sheet, style, text);
    } else {
        bool is_bold = !is_title && style != STYLE_PLAIN && style != STYLE_QUIET;
        sonde_put(&sheet->output, is_title ? "#### " : is_bold ? "**" : "");
        put_markdown_text(&sheet->output, text);
        sonde_put(&sheet->output, is_bold ? "**\n" : "\n");
    }
    free(text);
    sheet->needs_separator = true;
}

void sheet_title(struct sheet *sheet, const char *format, ...)
{
    sheet_gap(sheet);
    va_list arguments;
    va_start(arguments, format);
    put_paragraph(sheet, STYLE_STRONG, true, format, arguments);
    va_end(arguments);
}

void sheet_sentence(struct sheet *sheet, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_paragraph(sheet, style, false, format, arguments);
    va_end(arguments);
}

static void begin_value(struct sheet *sheet, const char *key)
{
    if (sheet->needs_separator)
        sonde_put(&sheet->output, sheet->table.is_open && key ? "," : ",\n");
    if (key) {
        sonde_put_json(&sheet->output, key);
        sonde_put_char(&sheet->output, ':');
    }
    sheet->needs_separator = true;
}

bool sheet_key(struct sheet *sheet, const char *key)
{
    if (sheet->format != SHEET_JSON || !key)
        return false;
    begin_value(sheet, key);
    return true;
}

void sheet_begin(struct sheet *sheet, const char *key, char bracket)
{
    if (sheet->format != SHEET_JSON)
        return;
    begin_value(sheet, key);
    sonde_put_char(&sheet->output, bracket);
    sheet->needs_separator = false;
}

void sheet_end(struct sheet *sheet, char bracket)
{
    if (sheet->format != SHEET_JSON)
        return;
    sonde_put_char(&sheet->output, bracket);
    sheet->needs_separator = true;
}
