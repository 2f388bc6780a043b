/* The terminal's figures, against the table that the page is held to as well. */
#include "analysis/distribution.h"
#include "analysis/figures.h"
#include "check.h"

static struct sonde_figure percentile_of(unsigned percent, uint64_t last)
{
    struct sonde_distribution numbers = {0};
    for (uint64_t number = 1; number <= last; number++)
        sonde_distribution_add(&numbers, number);
    struct sonde_figure figure = sonde_count_figure(sonde_percentile(&numbers, percent));
    sonde_distribution_free(&numbers);
    return figure;
}

static struct sonde_figure figure_of(const char *kind, uint64_t first, uint64_t second)
{
    struct sonde_weight weight = {.decimals = (unsigned)second};
    if (sonde_unit_named(kind, &weight.unit))
        return sonde_weight_figure(&weight, first);
    if (strcmp(kind, "share") == 0)
        return sonde_share_figure(sonde_share(first, second));
    if (strcmp(kind, "percentile") == 0)
        return percentile_of((unsigned)first, second);
    return sonde_error_figure(sonde_sampling_error(sonde_share(first, second), second));
}

TEST(figures_are_those_of_the_table)
{
    FILE *table = fopen("tests/answers/figures.txt", "r");
    CHECK(table);
    size_t rows = 0;
    for (char line[200]; fgets(line, sizeof line, table);) {
        if (line[0] == '#')
            continue;
        const char *kind = strtok(line, " ");
        uint64_t first = strtoull(strtok(NULL, " "), NULL, 10);
        uint64_t second = strtoull(strtok(NULL, " "), NULL, 10);
        struct sonde_figure figure = figure_of(kind, first, second);
        const char *expected = strtok(NULL, "\n");
        CHECK_TEXT(figure.text, expected);
        rows++;
    }
    fclose(table);
    CHECK(rows > 0);
}
