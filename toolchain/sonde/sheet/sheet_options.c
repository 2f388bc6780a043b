/* Parses --json, --markdown and --limit. */
#include "sonde/sheet/sheet_options.h"

static enum sheet_format format = SHEET_TEXT;
static uint64_t row_limit = UINT64_MAX;

static bool choose_format(const struct option *option, const char *text, struct sonde_error *error)
{
    (void)text;
    enum sheet_format wanted = *(const enum sheet_format *)option->target;
    if (format != SHEET_TEXT && format != wanted)
        return sonde_fail(error, "choose one of --json and --markdown");
    format = wanted;
    return true;
}

static const struct option options[] = {
    {"json", 0, NULL, "write JSON", choose_format, &(enum sheet_format){SHEET_JSON}, NULL},
    {"markdown", 0, NULL, "write Markdown, as for a pull request", choose_format,
     &(enum sheet_format){SHEET_MARKDOWN}, NULL},
    {"limit", 'n', "ROWS", "the most rows in a table; 0 is all", option_number, &row_limit, NULL},
    {0},
};

const struct option_group sheet_options = {"Output", options};

void open_chosen_sheet(struct sheet *sheet)
{
    sheet_open(sheet, format);
    sheet->row_limit = chosen_row_limit(0);
}

uint64_t chosen_row_limit(uint64_t usual)
{
    return row_limit == UINT64_MAX ? usual : row_limit;
}
