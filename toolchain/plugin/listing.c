/* Finds a kernel of which only a listing of symbols is known. Wherever it was moved to, its calls
 * still lead to the starts of its functions. */
#include "plugin/plugin.h"

enum {
    PAGE_SIZE = 4096, /* a kernel moves by whole pages */
    MOST_TARGETS = 48,
    CONVINCING_TARGETS = 6,
    SEEDS = 4,
    SMALL_KERNEL = 2000 /* functions; its pages may hold too few calls to prove anything */
};

struct targets {
    uint64_t items[MOST_TARGETS];
    size_t count;
};

static SONDE_ARRAY(uint64_t) starts_by_offset[PAGE_SIZE];
static struct sonde_map starts, refused_pages;
static uint64_t first, span;
static bool is_proven;
static uint64_t proven_bias;

static void index_listing(const struct trace_file *file)
{
    const struct trace_range *ranges = trace->ranges + file->first_range;
    for (uint32_t i = 0; i < file->range_count; i++) {
        SONDE_APPEND(starts_by_offset[ranges[i].start % PAGE_SIZE], ranges[i].start);
        *sonde_map_at(&starts, ranges[i].start) = 1;
    }
    first = ranges[0].start;
    span = ranges[file->range_count - 1].end - first;
    is_proven = file->is_placed;
    proven_bias = file->bias;
}

static bool covers(uint64_t bias, uint64_t address)
{
    const struct trace_range *range = trace_range_before(trace, TRACE_KERNEL_FILE, address - bias);
    return range && address - bias < range->end + PAGE_SIZE && address - bias - first < span;
}

static struct targets calls_in(const struct window *window)
{
    struct targets targets = {.count = 0};
    size_t at = -window->address % decoder->alignment;
    for (; at + 8 <= window->size && targets.count < MOST_TARGETS; at += decoder->alignment) {
        uint64_t target;
        bool is_new = decoder->finds_call(window->bytes + at, window->address + at, &target) &&
                      distance_between(target, window->address) < span + PAGE_SIZE;
        for (size_t i = 0; is_new && i < targets.count; i++)
            is_new = targets.items[i] != target;
        if (is_new)
            targets.items[targets.count++] = target;
    }
    return targets;
}

/* Some of what looks like a call is part of another instruction, so a third may miss. */
static size_t hits(const struct targets *targets, uint64_t bias)
{
    size_t misses = 0;
    for (size_t i = 0; i < targets->count; i++)
        if (!sonde_map_find(&starts, targets->items[i] - bias) && ++misses > targets->count / 3)
            return 0;
    return targets->count - misses;
}

static bool prove(const struct targets *targets, uint64_t address)
{
    size_t best = CONVINCING_TARGETS - 1, rivals = 0;
    uint64_t best_bias = 0;
    for (size_t seed = 0; seed < SEEDS && targets->count >= CONVINCING_TARGETS; seed++) {
        uint64_t target = targets->items[seed];
        for (size_t i = 0; i < starts_by_offset[target % PAGE_SIZE].count; i++) {
            uint64_t bias = target - starts_by_offset[target % PAGE_SIZE].items[i];
            size_t count = bias == best_bias && rivals ? 0 : hits(targets, bias);
            if (count < best || !covers(bias, address))
                continue;
            rivals = count == best ? rivals + (rivals > 0) : 1;
            best_bias = count == best ? best_bias : bias;
            best = count;
        }
    }
    if (rivals != 1)
        return false;
    is_proven = true;
    proven_bias = best_bias;
    return true;
}

bool place_by_listing(const struct window *window, uint64_t address, uint64_t *bias)
{
    const struct trace_file *file = &trace->files[TRACE_KERNEL_FILE];
    if (!starts.count)
        index_listing(file);
    if (!is_proven || !covers(proven_bias, address)) {
        uint64_t page =
            window->address + sonde_hash_bytes(window->bytes, SONDE_MIN(window->size, 256));
        if (sonde_map_find(&refused_pages, page))
            return false;
        struct targets targets = calls_in(window);
        if (!prove(&targets, address)) {
            bool is_plausible =
                targets.count ? hits(&targets, 0) : file->range_count < SMALL_KERNEL;
            if (!is_plausible)
                *sonde_map_at(&refused_pages, page) = 1;
            *bias = 0;
            return is_plausible && covers(0, address);
        }
    }
    *bias = proven_bias;
    return true;
}
