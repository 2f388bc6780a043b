/* Verdicts as a table. */
#include "sonde/verdicts/verdicts.h"

size_t count_verdicts(const struct sonde_budgets *budgets, enum sonde_verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < budgets->count; i++)
        count += budgets->items[i].verdict == verdict;
    return count;
}

char *budget_label(const struct sonde_budget *budget)
{
    return sonde_format("%s%s%s", budget->quantity->word, budget->name ? " " : "",
                        budget->name ? budget->name : "");
}

char *budget_figures(const struct sonde_budget *budget)
{
    if (!budget->has_figures)
        return sonde_format("-");
    struct sonde_figure least = sonde_budget_figure(budget, budget->least);
    struct sonde_figure most = sonde_budget_figure(budget, budget->most);
    return strcmp(least.text, most.text) == 0 ? sonde_format("%s", most.text)
                                              : sonde_format("%s to %s", least.text, most.text);
}

static void cell_value(struct sheet *sheet, const char *key, const char *heading,
                       const struct sonde_budget *budget, uint64_t value)
{
    if (budget->quantity->unit == SONDE_BUDGET_SHARE)
        cell_real(sheet, key, heading, sonde_share(value, SONDE_WHOLE_SHARE),
                  sonde_budget_figure(budget, value).text);
    else
        cell_count(sheet, key, heading, value);
}

static void add_measurement(struct sheet *sheet, const struct sonde_budget *budget)
{
    char *label = budget_label(budget);
    cell_count(sheet, "line", NULL, budget->line);
    cell_text(sheet, "name", "Budget", label);
    free(label);
    if (budget->verdict == SONDE_UNMEASURED)
        cell_absent(sheet, "measured", NULL);
    else
        cell_value(sheet, "measured", NULL, budget, budget->measured);
    if (budget->has_figures) {
        cell_value(sheet, "least", NULL, budget, budget->least);
        cell_value(sheet, "most", NULL, budget, budget->most);
    }
    char *figures = budget_figures(budget);
    cell_real(sheet, NULL, "Measured", 0, figures);
    free(figures);
}

static void add_verdict(struct sheet *sheet, const struct sonde_budget *budget)
{
    static const char *const keys[] = {"ok", "over", "error"};
    static const char *const words[] = {"ok", "OVER", "ERROR"};
    cell_text(sheet, "verdict", NULL, keys[budget->verdict]);
    cell_text(sheet, NULL, "", words[budget->verdict]);
    cell_style(sheet, budget->verdict == SONDE_WITHIN ? STYLE_QUIET : STYLE_WORSE);
    add_measurement(sheet, budget);
    cell_value(sheet, "limit", "Limit", budget, budget->limit);
    if (budget->verdict == SONDE_UNMEASURED || budget->limit == 0)
        cell_absent(sheet, "used", "Used");
    else
        cell_share(sheet, "used", "Used", sonde_share(budget->most, budget->limit));
    cell_is_optional(sheet);
    if (budget->problem)
        cell_text(sheet, "problem", NULL, budget->problem);
}

void add_verdicts(struct sheet *sheet, const char *path, const struct sonde_budgets *budgets)
{
    table_begin(sheet, "budgets");
    for (size_t i = 0; i < budgets->count; i++) {
        if (table_row(sheet))
            add_verdict(sheet, &budgets->items[i]);
    }
    table_end(sheet);

    size_t within = count_verdicts(budgets, SONDE_WITHIN);
    cell_flag(sheet, "failed", within < budgets->count);
    sheet_gap(sheet);
    sheet_sentence(sheet, within < budgets->count ? STYLE_WORSE : STYLE_STRONG,
                   "%s: %zu within, %zu over, %zu not measured.", path, within,
                   count_verdicts(budgets, SONDE_OVER), count_verdicts(budgets, SONDE_UNMEASURED));
}

void add_updates(struct sheet *sheet, const char *path, const struct sonde_budgets *budgets)
{
    size_t changed = 0;
    table_begin(sheet, "budgets");
    for (size_t i = 0; i < budgets->count; i++) {
        const struct sonde_budget *budget = &budgets->items[i];
        changed += sonde_updated_limit(budget) != budget->limit;
        if (!table_row(sheet))
            continue;
        add_measurement(sheet, budget);
        cell_value(sheet, "old_limit", "Old limit", budget, budget->limit);
        cell_value(sheet, "limit", "New limit", budget, sonde_updated_limit(budget));
    }
    table_end(sheet);
    sheet_gap(sheet);
    sheet_sentence(sheet, STYLE_STRONG, "%s: %zu limit%s changed.", path, changed,
                   sonde_plural(changed));
}
