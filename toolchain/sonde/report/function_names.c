/* Writes a function's names. */
#include "sonde/report/function_names.h"

void cell_function_names(struct sheet *sheet, const struct sonde_function *function)
{
    cell_text(sheet, "name", NULL, function->name);
    if (function->label != function->name)
        cell_text(sheet, "label", NULL, function->label);
    if (function->file && *function->file)
        cell_text(sheet, "file", NULL, function->file);
    if (function->alias_count == 0 || !sheet_key(sheet, "aliases"))
        return;
    for (size_t i = 0; i < function->alias_count; i++)
        sonde_put_json_after(&sheet->output, i ? "," : "[", function->aliases[i]);
    sonde_put_char(&sheet->output, ']');
}

void note_aliases(struct sheet *sheet, const struct sonde_function *function)
{
    enum {
        MOST_LISTED = 4
    };
    if (function->alias_count == 0)
        return;
    struct sonde_output list;
    sonde_output_to_memory(&list);
    for (size_t i = 0; i < SONDE_MIN(function->alias_count, MOST_LISTED); i++)
        sonde_put_format(&list, "%s%s", i ? ", " : "", function->aliases[i]);
    if (function->alias_count > MOST_LISTED)
        sonde_put_format(&list, " and %zu more", function->alias_count - MOST_LISTED);
    sheet_sentence(sheet, STYLE_QUIET, "%s shares its address with %s.", function->name,
                   sonde_buffer_text(&list.buffer));
    sonde_output_discard(&list);
}
