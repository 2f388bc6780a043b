/* The tables of functions, stacks and calls that changed. */
#include "sonde/compare/compare.h"

#include <math.h>
#include <stdio.h>

enum {
    SUSPECTS = 3 /* functions named even within the noise, when the total did change */
};

static enum style style_of(const struct sonde_change *change)
{
    if (!sonde_change_is_real(change))
        return STYLE_QUIET;
    return sonde_change_difference(change) > 0 ? STYLE_WORSE : STYLE_BETTER;
}

bool is_interval(const struct sonde_change *change)
{
    return change->least[SONDE_OLD] < change->most[SONDE_OLD] ||
           change->least[SONDE_NEW] < change->most[SONDE_NEW];
}

/* Whether it would be real, if no stack were missing. */
static bool seems_real(const struct sonde_change *change)
{
    return fabs(sonde_change_difference(change)) > change->noise;
}

static struct sonde_figure signed_figure(const struct sonde_weight *unit, double amount)
{
    struct sonde_figure figure;
    snprintf(figure.text, sizeof figure.text, "%c%.38s", amount < 0 ? '-' : '+',
             isinf(amount) ? "any" : sonde_weight_figure(unit, sonde_round(fabs(amount))).text);
    return figure;
}

static void cell_difference(struct sheet *sheet, const char *key, const char *heading,
                            const struct sonde_change *change, const struct sonde_weight *unit)
{
    double difference = round(sonde_change_difference(change));
    /* Adding 0 turns -0 into 0. */
    cell_real(sheet, key, heading, difference / (double)sonde_weight_scale(unit) + 0.0,
              difference == 0 ? "0" : signed_figure(unit, difference).text);
    cell_style(sheet, style_of(change));
}

static void cell_noise(struct sheet *sheet, const char *heading, double noise,
                       const struct sonde_weight *unit)
{
    char *shown = sonde_format("%s%s", sheet->terminal.glyphs->plus_minus,
                               sonde_weight_figure(unit, sonde_round(noise)).text);
    cell_real(sheet, "noise", heading, round(noise) / (double)sonde_weight_scale(unit),
              noise > 0 ? shown : "");
    cell_style(sheet, STYLE_QUIET);
    free(shown);
}

void cells_of_change(struct sheet *sheet, const struct sonde_change *change,
                     const struct sonde_weight *unit, bool has_noise)
{
    cell_weight(sheet, "old", "Old", unit, sonde_round(change->amount[SONDE_OLD]));
    cell_is_optional(sheet);
    cell_weight(sheet, "new", "New", unit, sonde_round(change->amount[SONDE_NEW]));
    cell_difference(sheet, "change", "Change", change, unit);
    cell_noise(sheet, has_noise ? "Noise" : NULL, change->noise, unit);
    cell_flag(sheet, "real", sonde_change_is_real(change));
    if (!is_interval(change))
        return;
    double scale = (double)sonde_weight_scale(unit);
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        cell_real(sheet, age ? "new_least" : "old_least", NULL, round(change->least[age]) / scale,
                  "");
        cell_real(sheet, age ? "new_most" : "old_most", NULL, round(change->most[age]) / scale, "");
    }
}

struct sonde_figure growth_figure(double share)
{
    const int most_decimals = 8;
    int decimals = 2;
    while (share != 0 && decimals < most_decimals && fabs(100 * share) < pow(10, -decimals))
        decimals++;
    struct sonde_figure figure;
    snprintf(figure.text, sizeof figure.text, "%+.*f%%", decimals, 100 * share);
    return figure;
}

void cell_growth(struct sheet *sheet, const char *heading, const struct sonde_change *change,
                 double whole)
{
    double difference = sonde_change_difference(change);
    if (whole > 0)
        cell_real(sheet, "growth", heading, difference / whole,
                  difference == 0 ? "" : growth_figure(difference / whole).text);
    else
        cell_real(sheet, "growth", heading, NAN, difference > 0 ? "new" : "");
    cell_style(sheet, style_of(change));
}

struct ranked {
    double size;
    uint32_t index;
};

struct ranking {
    struct ranked *items;
    size_t count, capacity;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return a->size != b->size ? SONDE_COMPARE(b->size, a->size) : SONDE_COMPARE(a->index, b->index);
}

static bool has_noise(const struct subject *subject)
{
    return subject->diff.tree.items[0].total.noise > 0;
}

static void add_function(struct sheet *sheet, const struct subject *subject,
                         const struct sonde_diff_entry *function)
{
    cell_text(sheet, "name", NULL, function->name);
    cell_flag(sheet, "kernel", function->is_kernel);
    cells_of_change(sheet, &function->own, &subject->shown, has_noise(subject));
    cell_growth(sheet, "Of all", &function->own, subject->diff.total.amount[SONDE_OLD]);

    const struct sonde_change *parts[] = {&function->self, &function->total};
    for (size_t i = 0; sheet->format == SHEET_JSON && i < SONDE_COUNT(parts); i++) {
        sheet_begin(sheet, i ? "total" : "self", '{');
        cells_of_change(sheet, parts[i], &subject->shown, true);
        sheet_end(sheet, '}');
    }
    bool is_allocating = fabs(sonde_change_difference(&function->self)) <
                         fabs(sonde_change_difference(&function->own)) / 2;
    const struct sonde_change *own = &function->own;
    char *interval = sonde_format(
        " (%s to %s)",
        signed_figure(&subject->shown, own->least[SONDE_NEW] - own->most[SONDE_OLD]).text,
        signed_figure(&subject->shown, own->most[SONDE_NEW] - own->least[SONDE_OLD]).text);
    char *label = sonde_format("%s%s%s", function->name, function->is_kernel ? " [k]" : "",
                               !seems_real(own)             ? " (may be noise)"
                               : !sonde_change_is_real(own) ? interval
                               : is_allocating              ? " (allocating)"
                                                            : "");
    free(interval);
    cell_text(sheet, NULL, "Function", label);
    cell_style(sheet, function->is_kernel ? STYLE_KERNEL : STYLE_PLAIN);
    free(label);
}

void add_changed_functions(struct sheet *sheet, const struct subject *subject, bool growth_first)
{
    const struct sonde_diff *diff = &subject->diff;
    struct ranking ranking = {0};
    for (uint32_t i = 0; i < diff->functions.count; i++) {
        const struct sonde_diff_entry *function = &diff->functions.items[i];
        double difference = sonde_change_difference(&function->own);
        if (function->total.amount[SONDE_OLD] > 0 || function->total.amount[SONDE_NEW] > 0)
            SONDE_APPEND(ranking, (struct ranked){growth_first ? difference : fabs(difference), i});
    }
    SONDE_SORT(ranking, compare_ranked);

    double total_change = fabs(sonde_change_difference(&diff->total));
    bool names_suspects = sonde_change_is_real(&diff->total);
    table_begin(sheet, "functions");
    for (size_t i = 0; i < ranking.count; i++) {
        const struct sonde_diff_entry *function = &diff->functions.items[ranking.items[i].index];
        bool is_real = seems_real(&function->own);
        names_suspects &= !is_real && i < SUSPECTS && ranking.items[i].size >= total_change / 10;
        if (!(is_real || names_suspects || sheet->format == SHEET_JSON) || !table_row(sheet))
            continue;
        if (sheet->table.rows == 1)
            sheet_title(sheet, "%s, by function", subject->title);
        add_function(sheet, subject, function);
    }
    table_end(sheet);
    free(ranking.items);
}

static void add_stack(struct sheet *sheet, const struct subject *subject, uint32_t node)
{
    const struct sonde_diff_entry *tree = subject->diff.tree.items;
    if (sheet->format == SHEET_JSON || !has_noise(subject)) {
        cells_of_change(sheet, &tree[node].self, &subject->shown, false);
    } else {
        cell_difference(sheet, NULL, "Change", &tree[node].self, &subject->shown);
        cell_growth(sheet, "Of all", &tree[node].self, subject->diff.total.amount[SONDE_OLD]);
    }
    SONDE_ARRAY(struct named_frame) frames = {0};
    SONDE_RESERVE(frames, 1);
    for (; node != 0; node = tree[node].parent)
        SONDE_APPEND(frames, (struct named_frame){tree[node].name, tree[node].is_kernel});
    cell_stack(sheet, frames.items, frames.count);
    free(frames.items);
}

void add_changed_stacks(struct sheet *sheet, const struct subject *subject)
{
    struct ranking ranking = {0};
    for (uint32_t i = 0; i < subject->diff.tree.count; i++) {
        const struct sonde_change *change = &subject->diff.tree.items[i].self;
        if (sonde_change_is_real(change))
            SONDE_APPEND(ranking, (struct ranked){fabs(sonde_change_difference(change)), i});
    }
    SONDE_SORT(ranking, compare_ranked);

    if (ranking.count > 0)
        sheet_title(sheet, "%s, by stack", subject->title);
    table_begin(sheet, "stacks");
    for (size_t i = 0; i < ranking.count; i++) {
        if (table_row(sheet))
            add_stack(sheet, subject, ranking.items[i].index);
    }
    table_end(sheet);
    free(ranking.items);
}

bool has_real_change(const struct subject *subject)
{
    const struct sonde_diff *diff = &subject->diff;
    for (size_t i = 0; i < diff->functions.count; i++) {
        if (seems_real(&diff->functions.items[i].own))
            return true;
    }
    for (size_t i = 0; i < diff->tree.count; i++) {
        if (sonde_change_is_real(&diff->tree.items[i].self))
            return true;
    }
    return sonde_change_is_real(&diff->total);
}

bool call_has_changed(const struct sonde_call_change *call)
{
    return sonde_change_is_real(&call->count) || sonde_change_is_real(&call->time);
}

void add_changed_calls(struct sheet *sheet, const char *key, const char *heading,
                       const struct sonde_calls_diff *calls, enum sonde_unit unit)
{
    table_begin(sheet, key);
    for (size_t i = 0; i < calls->count; i++) {
        const struct sonde_call_change *call = &calls->items[i];
        if (!(call_has_changed(call) || sheet->format == SHEET_JSON) || !table_row(sheet))
            continue;
        if (sheet->table.rows == 1)
            sheet_title(sheet, "%s in %s", unit == SONDE_UNIT_TIME ? "Time" : "Instructions", key);
        cell_text(sheet, "name", heading, call->name);
        cells_of_change(sheet, &call->time, IN_UNIT(unit), false);
        cell_growth(sheet, "", &call->time, call->time.amount[SONDE_OLD]);
        cell_count(sheet, "old_count", NULL, sonde_round(call->count.amount[SONDE_OLD]));
        cell_count(sheet, "new_count", "Count", sonde_round(call->count.amount[SONDE_NEW]));
        cell_difference(sheet, "count_change", "", &call->count, IN_UNIT(SONDE_UNIT_COUNT));
    }
    table_end(sheet);
}
