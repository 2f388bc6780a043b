/* Lays out an annotated function: its source, and then its instructions. */
#include "base/text.h"
#include "format.h"
#include "sonde/annotate/annotate.h"

#include "sonde/report/function_names.h"

#include <inttypes.h>

enum {
    TAB_WIDTH = 4,
    LONGEST_GAP = 12, /* of lines without code that are still shown */
    BAR_WIDTH = 6,
};
static const double HOT_SHARE = 0.1;

/* Zeros are left blank, so that the figures stand out. */
static void cell_figure(const struct report *report, const char *key, const char *heading,
                        uint64_t amount)
{
    cell_weight(report->sheet, key, NULL, &report->weight, amount);
    cell_real(report->sheet, NULL, heading, 0,
              amount ? sonde_weight_figure(&report->weight, amount).text : "");
}

/* A trace counts each instruction without its stack, so what a line called is not known. */
static bool knows_callees(const struct report *report)
{
    return report->weight.types != SONDE_TYPE_BIT(SONDE_COUNTED_INSTRUCTION);
}

static void cell_tally(const struct report *report, const struct annotation *annotation,
                       struct tally tally)
{
    cell_figure(report, "self", "Self", tally.self);
    if (knows_callees(report))
        cell_figure(report, "total", "Total", tally.total);
    cell_bar(report->sheet, sonde_share(tally.total, annotation->tally.total), BAR_WIDTH);
}

static void emphasise_if_hot(const struct report *report, const struct annotation *annotation,
                             struct tally tally)
{
    bool is_hot = sonde_share(tally.total, annotation->tally.total) >= HOT_SHARE;
    cell_style(report->sheet, is_hot ? STYLE_STRONG : tally.total ? STYLE_PLAIN : STYLE_QUIET);
}

static char *expand_tabs(const char *text)
{
    struct sonde_buffer expanded = {0};
    for (; *text; text++) {
        do
            SONDE_APPEND(expanded, (uint8_t)(*text == '\t' ? ' ' : *text));
        while (*text == '\t' && expanded.count % TAB_WIDTH);
    }
    return sonde_buffer_text(&expanded);
}

static void add_source_row(const struct report *report, const struct annotation *annotation,
                           uint32_t line, struct tally tally)
{
    const char *text = sonde_object_source_text(annotation->object, annotation->file, line);
    if (!table_row(report->sheet))
        return;
    char *expanded = expand_tabs(text ? text : ""), *number = sonde_format("%" PRIu32, line);
    cell_tally(report, annotation, tally);
    cell_real(report->sheet, "line", "Line", line, number);
    cell_style(report->sheet, STYLE_QUIET);
    cell_text(report->sheet, "text", "Source", expanded);
    emphasise_if_hot(report, annotation, tally);
    free(expanded);
    free(number);
}

static void show_source(const struct report *report, const struct annotation *annotation)
{
    const struct source_tally *lines = annotation->by_line;
    bool has_text = annotation->line_count &&
                    sonde_object_source_text(annotation->object, annotation->file, lines[0].line);
    if (!annotation->line_count)
        sheet_sentence(report->sheet, STYLE_QUIET, "It has no source lines: build it with -g.");
    else
        sheet_sentence(report->sheet, STYLE_QUIET,
                       has_text ? "From %s" : "From %s, which cannot be read here.",
                       annotation->file);
    sheet_gap(report->sheet);
    table_begin(report->sheet, "lines");
    for (size_t i = 0; i < annotation->line_count; i++) {
        if (has_text && i > 0 && lines[i].line - lines[i - 1].line <= LONGEST_GAP)
            for (uint32_t line = lines[i - 1].line + 1; line < lines[i].line; line++)
                add_source_row(report, annotation, line, (struct tally){0});
        add_source_row(report, annotation, lines[i].line, lines[i].tally);
    }
    table_end(report->sheet);
}

/* For people, a line is named only where it changes. */
static void cell_origin(struct sheet *sheet, const struct annotation *annotation, uint64_t address,
                        struct sonde_source_line *previous)
{
    const struct sonde_source_line *lines;
    size_t depth = sonde_object_lines(annotation->object, address, &lines);
    struct sonde_source_line here = depth ? lines[0] : (struct sonde_source_line){0};
    const char *file = here.file ? here.file : "";
    const char *inlined = depth > 1 && here.function ? here.function : "";
    bool is_new = here.line && (here.line != previous->line || here.file != previous->file);
    char *shown = sonde_format("%s:%" PRIu32 "%s%s", sonde_base_name(file), here.line,
                               *inlined ? " " : "", inlined);
    cell_text(sheet, "file", NULL, file);
    cell_count(sheet, "line", NULL, here.line);
    cell_text(sheet, "inlined", NULL, inlined);
    cell_text(sheet, NULL, annotation->file ? "Line" : NULL, is_new ? shown : "");
    cell_style(sheet, STYLE_QUIET);
    *previous = here;
    free(shown);
}

static void show_instructions(const struct report *report, const struct annotation *annotation)
{
    struct sheet *sheet = report->sheet;
    struct sonde_source_line previous = {0};
    table_begin(sheet, "instructions");
    for (size_t i = 0; i < annotation->instruction_count; i++) {
        const struct sonde_instruction *instruction = &annotation->instructions[i];
        if (!table_row(sheet))
            continue;
        char *address = sonde_format("0x%" PRIx64, instruction->address);
        cell_tally(report, annotation, annotation->by_instruction[i]);
        cell_origin(sheet, annotation, instruction->address, &previous);
        cell_text(sheet, "address", NULL, address);
        cell_real(sheet, NULL, "Address", 0, address + strlen("0x"));
        cell_style(sheet, STYLE_QUIET);
        cell_text(sheet, "text", "Instruction", instruction->text);
        emphasise_if_hot(report, annotation, annotation->by_instruction[i]);
        free(address);
    }
    table_end(sheet);
}

void show_annotation(const struct report *report, const struct annotation *annotation,
                     uint64_t whole)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_function *function = annotation->function;
    struct tally tally = annotation->tally;
    sheet_begin(sheet, NULL, '{');
    cell_function_names(sheet, function);
    cell_text(sheet, "object", NULL, function->object);
    cell_text(sheet, "file", NULL, annotation->file ? annotation->file : "");
    cell_weight(sheet, "self", NULL, &report->weight, tally.self);
    char *total =
        sonde_format(", total %s (%s)", sonde_weight_figure(&report->weight, tally.total).text,
                     sonde_share_figure(sonde_share(tally.total, whole)).text);
    if (knows_callees(report))
        cell_weight(sheet, "total", NULL, &report->weight, tally.total);
    sheet_title(sheet, "%s in %s: self %s (%s)%s", function->label, function->object,
                sonde_weight_figure(&report->weight, tally.self).text,
                sonde_share_figure(sonde_share(tally.self, whole)).text,
                knows_callees(report) ? total : "");
    free(total);
    show_source(report, annotation);
    sheet_gap(sheet);
    show_instructions(report, annotation);
    sheet_end(sheet, '}');
}
