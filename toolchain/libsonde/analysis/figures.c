/* Formats counts, times and shares, whatever the locale. */
#include "analysis/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct sonde_figure sonde_count_figure(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct sonde_figure figure = {0};
    char *next = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

struct sonde_figure sonde_time_figure(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    int unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct sonde_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, units[unit]);
    return figure;
}

struct sonde_figure sonde_share_figure(double share)
{
    struct sonde_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * share);
    return figure;
}

struct sonde_figure sonde_figure(enum sonde_unit unit, uint64_t amount)
{
    return unit == SONDE_UNIT_TIME ? sonde_time_figure(amount) : sonde_count_figure(amount);
}

uint64_t sonde_round(double amount)
{
    if (amount >= 0x1p64)
        return UINT64_MAX;
    return amount > 0 ? (uint64_t)(amount + 0.5) : 0;
}

const char *sonde_unit_name(enum sonde_unit unit)
{
    static const char *const names[] = {"count", "ns", "bytes"};
    return names[unit];
}

bool sonde_parse_percent(const char *text, double *share)
{
    const int most_digits = 15;
    double number = 0, divisor = 100;
    int digits = 0;
    bool is_past_point = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !is_past_point); text++) {
        if (*text == '.') {
            is_past_point = true;
            continue;
        }
        number = number * 10 + (*text - '0');
        divisor *= is_past_point ? 10 : 1;
        digits++;
    }
    text += strspn(text, " ");
    *share = number / divisor;
    return digits > 0 && digits <= most_digits && (*text == '\0' || strcmp(text, "%") == 0);
}
