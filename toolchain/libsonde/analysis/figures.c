/* Formats counts, times and shares, whatever the locale. */
#include "analysis/figures.h"

#include <inttypes.h>
#include <math.h>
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

struct sonde_figure sonde_error_figure(double error)
{
    struct sonde_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f", 100 * error);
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

uint64_t sonde_weight_scale(const struct sonde_weight *weight)
{
    uint64_t scale = 1;
    for (unsigned i = 0; i < weight->decimals; i++)
        scale *= 10;
    return scale;
}

static struct sonde_figure with_fraction(struct sonde_figure whole,
                                         const struct sonde_weight *weight, uint64_t amount)
{
    char *next = whole.text + strlen(whole.text);
    uint64_t scale = sonde_weight_scale(weight);
    if (amount % scale)
        *next++ = '.';
    while (amount %= scale)
        *next++ = (char)('0' + amount / (scale /= 10));
    *next = '\0';
    return whole;
}

struct sonde_figure sonde_weight_figure(const struct sonde_weight *weight, uint64_t amount)
{
    uint64_t whole = amount / sonde_weight_scale(weight);
    return weight->unit == SONDE_UNIT_TIME
               ? sonde_time_figure(whole)
               : with_fraction(sonde_count_figure(whole), weight, amount);
}

struct sonde_figure sonde_weight_digits(const struct sonde_weight *weight, uint64_t amount)
{
    struct sonde_figure whole;
    snprintf(whole.text, sizeof whole.text, "%" PRIu64, amount / sonde_weight_scale(weight));
    return with_fraction(whole, weight, amount);
}

static const char *const unit_names[] = {"count", "ns", "bytes", "instructions", "calls", "cycles"};

const char *sonde_unit_name(enum sonde_unit unit)
{
    return unit_names[unit];
}

bool sonde_unit_named(const char *name, enum sonde_unit *unit)
{
    for (size_t i = 0; i < SONDE_COUNT(unit_names); i++) {
        if (strcmp(strcmp(name, "nanoseconds") == 0 ? "ns" : name, unit_names[i]) == 0) {
            *unit = (enum sonde_unit)i;
            return true;
        }
    }
    return false;
}

void sonde_put_weight_json(struct sonde_output *output, const struct sonde_weight *weight)
{
    sonde_put_json_after(output, "{\"name\":", weight->name);
    sonde_put_format(output, ",\"unit\":\"%s\",\"decimals\":%u,\"counted\":%s}",
                     sonde_unit_name(weight->unit), weight->decimals,
                     weight->is_sampled ? "false" : "true");
}

double sonde_sampling_error(double share, uint64_t samples)
{
    if (samples == 0)
        return 0;
    /* Wilson's interval, which stays honest near 0 and 1. */
    const double z = 1.96, n = (double)samples;
    share = fmin(share, 1);
    return z * sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n);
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
