/* --providers: how often each declared event happened, and what its fields held. */
#include "sonde/report/report.h"

#include "sonde/value.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DISTINCT_VALUES = 1024, /* that are counted for one field */
    SHOWN_VALUES = 3
};

struct field_summary {
    struct sonde_value least, most;
    double sum;
    struct sonde_interner values; /* as they are shown */
    SONDE_ARRAY(uint64_t) frequencies;
    bool has_more_values;
};

struct event_summary {
    const struct sonde_description *description;
    uint64_t count;
    struct field_summary *fields;
};

static bool is_less(const struct sonde_value *a, const struct sonde_value *b)
{
    if (a->kind == SONDE_VALUE_REAL)
        return real_of(a) < real_of(b);
    return a->kind == SONDE_VALUE_SIGNED ? (int64_t)a->number < (int64_t)b->number
                                         : a->number < b->number;
}

/* To be freed. */
static char *show_value(const struct sonde_value *value)
{
    struct sonde_output text;
    sonde_output_to_memory(&text);
    put_value(&text, value);
    return sonde_buffer_text(&text.buffer);
}

static void add_value(struct field_summary *field, const struct sonde_value *value, bool is_first)
{
    /* A NaN compares with nothing, so any value takes its place. */
    bool has_no_range = is_first || isnan(real_of(&field->least));
    if (has_no_range || is_less(value, &field->least))
        field->least = *value;
    if (has_no_range || is_less(&field->most, value))
        field->most = *value;
    field->sum += real_of(value);

    char *shown = show_value(value);
    uint32_t id = field->values.count < MOST_DISTINCT_VALUES
                      ? sonde_intern(&field->values, shown, strlen(shown))
                      : sonde_interner_find(&field->values, shown, strlen(shown));
    if (id == UINT32_MAX)
        field->has_more_values = true;
    else
        ++*SONDE_AT(field->frequencies, id);
    free(shown);
}

static void add_event(struct event_summary *summary, const struct sonde_event *event)
{
    const struct sonde_description *description = event->provider.description;
    if (summary->count++ == 0) {
        summary->description = description;
        summary->fields = sonde_allocate(description->field_count + 1, sizeof *summary->fields);
    }
    for (size_t i = 0; i < description->field_count; i++)
        add_value(&summary->fields[i], &event->provider.values[i], summary->count == 1);
}

static void cell_extreme(struct sheet *sheet, const char *key, const char *heading,
                         const struct sonde_value *value)
{
    if (value->kind == SONDE_VALUE_TEXT || value->kind == SONDE_VALUE_BOOLEAN) {
        cell_absent(sheet, key, heading);
        return;
    }
    /* A real's own digits have gone with its event. */
    char *shown =
        value->kind == SONDE_VALUE_REAL ? sonde_format("%g", real_of(value)) : show_value(value);
    if (value->kind == SONDE_VALUE_SIGNED)
        cell_signed(sheet, key, heading, (int64_t)value->number);
    else if (value->kind == SONDE_VALUE_REAL)
        cell_real(sheet, key, heading, real_of(value), shown);
    else if (sheet->format == SHEET_JSON)
        cell_count(sheet, key, NULL, value->number);
    else
        cell_real(sheet, NULL, heading, 0, shown);
    free(shown);
}

/* Uses up the frequencies. */
static void cell_commonest(struct sheet *sheet, struct field_summary *field)
{
    uint64_t *frequencies = field->frequencies.items;
    struct sonde_output list;
    sonde_output_to_memory(&list);
    sheet_begin(sheet, "values", '[');
    for (size_t shown = 0; shown < SONDE_MIN(field->values.count, SHOWN_VALUES); shown++) {
        size_t best = 0;
        for (size_t id = 1; id < field->values.count; id++)
            best = frequencies[id] > frequencies[best] ? id : best;
        const char *value = field->values.items[best].text;
        sonde_put_format(&list, "%s%s (%s)", shown ? ", " : "", value,
                         sonde_count_figure(frequencies[best]).text);
        sheet_begin(sheet, NULL, '{');
        cell_text(sheet, "value", NULL, value);
        cell_count(sheet, "count", NULL, frequencies[best]);
        sheet_end(sheet, '}');
        frequencies[best] = 0;
    }
    sheet_end(sheet, ']');
    if (field->values.count > SHOWN_VALUES)
        sonde_put_format(&list, ", %s", sheet->terminal.glyphs->ellipsis);
    cell_flag(sheet, "has_uncounted_values", field->has_more_values);
    cell_text(sheet, NULL, "Commonest",
              field->has_more_values ? "too many to count" : sonde_buffer_text(&list.buffer));
    sonde_output_discard(&list);
}

static void add_field(struct sheet *sheet, const struct sonde_value *declared,
                      struct field_summary *field, uint64_t count)
{
    static const char *const kinds[] = {
        [SONDE_VALUE_UNSIGNED] = "unsigned", [SONDE_VALUE_SIGNED] = "signed",
        [SONDE_VALUE_ADDRESS] = "hex",       [SONDE_VALUE_BOOLEAN] = "boolean",
        [SONDE_VALUE_TEXT] = "text",         [SONDE_VALUE_REAL] = "real",
    };
    enum sonde_value_kind kind = declared->kind;
    bool is_quantity =
        kind == SONDE_VALUE_UNSIGNED || kind == SONDE_VALUE_SIGNED || kind == SONDE_VALUE_REAL;
    char *mean = sonde_format("%g", field->sum / (double)count);
    cell_text(sheet, "name", "Field", declared->name);
    cell_text(sheet, "type", "Type", kinds[kind]);
    cell_style(sheet, STYLE_QUIET);
    cell_extreme(sheet, "min", "Least", &field->least);
    cell_real(sheet, "mean", "Mean", is_quantity ? field->sum / (double)count : NAN,
              is_quantity ? mean : "-");
    cell_is_optional(sheet);
    cell_extreme(sheet, "max", "Most", &field->most);
    cell_commonest(sheet, field);
    free(mean);
}

static void add_summary(struct sheet *sheet, const struct event_summary *summary)
{
    const struct sonde_description *description = summary->description;
    sheet_title(sheet, "%s/%s: %s event%s (keywords 0x%" PRIx64 ", level %u)",
                description->provider, description->name, sonde_count_figure(summary->count).text,
                sonde_plural(summary->count), description->keywords, description->level);
    sheet_begin(sheet, NULL, '{');
    cell_text(sheet, "provider", NULL, description->provider);
    cell_text(sheet, "name", NULL, description->name);
    cell_count(sheet, "keywords", NULL, description->keywords);
    cell_count(sheet, "level", NULL, description->level);
    cell_count(sheet, "count", NULL, summary->count);
    table_begin(sheet, "fields");
    for (size_t i = 0; i < description->field_count; i++) {
        if (table_row(sheet))
            add_field(sheet, &description->fields[i], &summary->fields[i], summary->count);
        sonde_interner_free(&summary->fields[i].values);
        free(summary->fields[i].frequencies.items);
    }
    table_end(sheet);
    sheet_end(sheet, '}');
}

static int compare_summaries(const void *first, const void *second)
{
    const struct event_summary *a = first, *b = second;
    if (a->count != b->count || a->count == 0)
        return SONDE_COMPARE(b->count, a->count);
    return SONDE_COMPARE(a->description->index, b->description->index);
}

void show_providers(const struct report *report)
{
    SONDE_ARRAY(struct event_summary) summaries = {0};
    sonde_profile_rewind(report->profile, SONDE_TYPE_BIT(SONDE_TYPE_PROVIDER));
    for (const struct sonde_event *event; (event = sonde_profile_next(report->profile));)
        add_event(SONDE_AT(summaries, event->provider.description->index), event);
    SONDE_SORT(summaries, compare_summaries);

    open_report(report, SONDE_TYPE_BIT(SONDE_TYPE_PROVIDER));
    sheet_begin(report->sheet, "providers", '[');
    for (size_t i = 0; i < summaries.count && summaries.items[i].count > 0; i++) {
        add_summary(report->sheet, &summaries.items[i]);
        free(summaries.items[i].fields);
    }
    sheet_end(report->sheet, ']');
    free(summaries.items);
}
