/* Verdicts for test harnesses: TAP and JUnit XML. */
#include "sonde/verdicts/verdicts.h"

#include <inttypes.h>

static char *outcome_of(const struct sonde_budget *budget)
{
    if (budget->verdict == SONDE_UNMEASURED)
        return sonde_format("%s", budget->problem);
    char *figures = budget_figures(budget);
    char *outcome = sonde_format("measured %s, limit %s", figures,
                                 sonde_budget_figure(budget, budget->limit).text);
    free(figures);
    return outcome;
}

/* An unescaped "# TODO" in a name would turn a failure into a pass. */
static void put_tap_text(struct sonde_output *output, const char *text)
{
    char *printable = sonde_printable_copy(text);
    for (const char *at = printable; *at; at++) {
        if (*at == '#' || *at == '\\')
            sonde_put_char(output, '\\');
        sonde_put_char(output, *at);
    }
    free(printable);
}

void write_tap(struct sonde_output *output, const char *path, const struct sonde_budgets *budgets)
{
    sonde_put_format(output, "TAP version 13\n1..%zu\n", budgets->count);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct sonde_budget *budget = &budgets->items[i];
        char *label = budget_label(budget), *outcome = outcome_of(budget);
        sonde_put_format(output, "%s %zu - ", budget->verdict == SONDE_WITHIN ? "ok" : "not ok",
                         i + 1);
        put_tap_text(output, label);
        sonde_put(output, "\n# ");
        sonde_put_printable(output, path);
        sonde_put_format(output, ":%" PRIu64 ": ", budget->line);
        sonde_put_printable(output, outcome);
        sonde_put_char(output, '\n');
        free(label);
        free(outcome);
    }
}

static void put_xml_text(struct sonde_output *output, const char *text)
{
    char *printable = sonde_printable_copy(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"", *at))
            sonde_put_format(output, "&#%d;", *at);
        else
            sonde_put_char(output, *at);
    }
    free(printable);
}

static void put_attribute(struct sonde_output *output, const char *name, const char *value)
{
    sonde_put_format(output, " %s=\"", name);
    put_xml_text(output, value);
    sonde_put_char(output, '"');
}

static void put_test_case(struct sonde_output *output, const char *path,
                          const struct sonde_budget *budget)
{
    char *label = budget_label(budget), *outcome = outcome_of(budget);
    sonde_put(output, "    <testcase");
    put_attribute(output, "classname", path);
    put_attribute(output, "name", label);
    sonde_put(output, ">\n");
    if (budget->verdict != SONDE_WITHIN) {
        sonde_put(output, budget->verdict == SONDE_OVER ? "      <failure" : "      <error");
        put_attribute(output, "message", outcome);
        sonde_put(output, "/>\n");
    }
    sonde_put_format(output, "      <system-out>line %" PRIu64 ": ", budget->line);
    put_xml_text(output, outcome);
    sonde_put(output, "</system-out>\n    </testcase>\n");
    free(label);
    free(outcome);
}

void write_junit(struct sonde_output *output, const char *path, const struct sonde_budgets *budgets)
{
    sonde_put(output, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    put_attribute(output, "name", path);
    sonde_put_format(output, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n", budgets->count,
                     count_verdicts(budgets, SONDE_OVER),
                     count_verdicts(budgets, SONDE_UNMEASURED));
    for (size_t i = 0; i < budgets->count; i++)
        put_test_case(output, path, &budgets->items[i]);
    sonde_put(output, "  </testsuite>\n</testsuites>\n");
}
