/* Counts each distinct value, and rounds them once there are too many. */
#include "analysis/distribution.h"

enum {
    MOST_EXACT_VALUES = 4096,
    KEPT_BITS = 8 /* after the leading one */
};

static int highest_bit(uint64_t value)
{
    return 63 - __builtin_clzll(value | 1);
}

/* The middle of the value's narrow range, which never crosses a power of two. */
static uint64_t rounded(uint64_t value)
{
    int dropped = highest_bit(value) - KEPT_BITS;
    return dropped > 0 ? (value >> (dropped - 1) | 1) << (dropped - 1) : value;
}

static void round_all(struct sonde_distribution *distribution)
{
    struct sonde_map exact = distribution->frequencies;
    distribution->frequencies = (struct sonde_map){0};
    distribution->is_rounded = true;
    size_t position = 0;
    for (struct sonde_map_entry *entry; (entry = sonde_map_next(&exact, &position));)
        *sonde_map_at(&distribution->frequencies, rounded(entry->key)) += entry->value;
    sonde_map_free(&exact);
}

void sonde_distribution_add(struct sonde_distribution *distribution, uint64_t value)
{
    distribution->least = distribution->count ? SONDE_MIN(distribution->least, value) : value;
    distribution->most = SONDE_MAX(distribution->most, value);
    distribution->count++;
    distribution->sum += value;
    ++*sonde_map_at(&distribution->frequencies, distribution->is_rounded ? rounded(value) : value);
    if (!distribution->is_rounded && distribution->frequencies.count > MOST_EXACT_VALUES)
        round_all(distribution);
}

void sonde_distribution_free(struct sonde_distribution *distribution)
{
    sonde_map_free(&distribution->frequencies);
}

uint64_t sonde_mean(const struct sonde_distribution *distribution)
{
    if (distribution->count == 0)
        return 0;
    return (distribution->sum + distribution->count / 2) / distribution->count;
}

static int compare_keys(const void *first, const void *second)
{
    const struct sonde_map_entry *a = first, *b = second;
    return SONDE_COMPARE(a->key, b->key);
}

uint64_t sonde_percentile(const struct sonde_distribution *distribution, unsigned percent)
{
    SONDE_ARRAY(struct sonde_map_entry) values = {0};
    size_t position = 0;
    for (struct sonde_map_entry *entry;
         (entry = sonde_map_next(&distribution->frequencies, &position));)
        SONDE_APPEND(values, *entry);
    SONDE_SORT(values, compare_keys);

    uint64_t rank = (distribution->count * percent + 99) / 100, seen = 0, value = 0;
    for (size_t i = 0; i < values.count && seen < rank; i++) {
        value = values.items[i].key;
        seen += values.items[i].value;
    }
    free(values.items);
    return SONDE_MIN(SONDE_MAX(value, distribution->least), distribution->most);
}

void sonde_histogram(const struct sonde_distribution *distribution,
                     uint64_t buckets[SONDE_HISTOGRAM_BUCKETS])
{
    memset(buckets, 0, SONDE_HISTOGRAM_BUCKETS * sizeof *buckets);
    size_t position = 0;
    for (struct sonde_map_entry *entry;
         (entry = sonde_map_next(&distribution->frequencies, &position));)
        buckets[highest_bit(entry->key)] += entry->value;
}
