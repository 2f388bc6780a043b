/* Writes folded stacks: "process;outermost;...;innermost COUNT", sorted. */
#include "export/export.h"

#include "analysis/figures.h"
#include "analysis/totals.h"
#include "base/map.h"
#include "base/text.h"
#include "export/naming.h"

struct line {
    const char *text;
    uint64_t amount;
};

struct folding {
    struct sonde_profile *profile;
    struct sonde_output text;
    SONDE_ARRAY(char *) names; /* by function, as they are written */
    struct sonde_interner texts;
    SONDE_ARRAY(struct line) lines; /* by text */
};

/* A new string. Bytes that would end the name or its line, or start a comment, become \xNN. */
static char *escaped_name(const char *name, const char *suffix)
{
    struct sonde_output escaped;
    sonde_output_to_memory(&escaped);
    char *text = sonde_printable_copy(name);
    bool starts_comment = text[0] == '#' || sonde_starts_with(text, "//");
    for (const char *at = text; *at; at++) {
        bool is_at_edge = at == text || !at[1];
        if (*at == ';' || (*at == ' ' && is_at_edge) || (starts_comment && at == text))
            sonde_put_format(&escaped, "\\x%02x", *at);
        else
            sonde_put_char(&escaped, *at);
    }
    sonde_put(&escaped, suffix);
    free(text);
    return sonde_buffer_text(&escaped.buffer);
}

static void append_name(struct folding *folding, const char *name)
{
    if (folding->text.buffer.count)
        sonde_put_char(&folding->text, ';');
    sonde_put(&folding->text, name);
}

static void append_stack(struct folding *folding, uint32_t stack)
{
    const struct sonde_frame *const *frames;
    for (size_t i = sonde_profile_frames(folding->profile, stack, &frames); i-- > 0;) {
        const struct sonde_function *function = frames[i]->function;
        char **name = SONDE_AT(folding->names, function->index);
        if (!*name)
            *name = escaped_name(function->label, function->is_kernel ? "_[k]" : "");
        append_name(folding, *name);
    }
}

/* Stacks that differ only in their addresses share a line. */
static void fold(struct folding *folding, const struct sonde_stack_total *total)
{
    struct sonde_buffer *text = &folding->text.buffer;
    text->count = 0;
    if (*total->command) {
        char *name = escaped_name(total->command, "");
        append_name(folding, name);
        free(name);
    } else if (total->thread->process->pid >= 0 || total->stack == 0) {
        append_name(folding, "[unknown]");
    }
    append_stack(folding, total->stack);
    uint32_t id = sonde_intern(&folding->texts, text->items, text->count);
    struct line *line = SONDE_AT(folding->lines, id);
    line->text = folding->texts.items[id].text;
    line->amount += total->amount;
}

static int compare_lines(const void *first, const void *second)
{
    return strcmp(((const struct line *)first)->text, ((const struct line *)second)->text);
}

bool sonde_export_folded(const struct sonde_export *export, struct sonde_output *output,
                         struct sonde_error *error)
{
    (void)error;
    struct folding folding = {.profile = export->profile};
    sonde_output_to_memory(&folding.text);
    struct sonde_totals totals =
        sonde_total_by_stack(export->profile, &export->weight, SONDE_BY_COMMAND_AND_STACK);
    for (size_t i = 0; i < totals.count; i++)
        if (totals.items[i].amount)
            fold(&folding, &totals.items[i]);
    SONDE_SORT(folding.lines, compare_lines);
    struct sonde_weight written = sonde_weight_as_written(export);
    for (size_t i = 0; i < folding.lines.count; i++) {
        sonde_put(output, folding.lines.items[i].text);
        sonde_put_char(output, ' ');
        sonde_put(output, sonde_weight_digits(&written, folding.lines.items[i].amount).text);
        sonde_put_char(output, '\n');
    }
    for (size_t i = 0; i < folding.names.count; i++)
        free(folding.names.items[i]);
    free(folding.names.items);
    free(folding.lines.items);
    free(totals.items);
    sonde_interner_free(&folding.texts);
    sonde_output_discard(&folding.text);
    return true;
}
