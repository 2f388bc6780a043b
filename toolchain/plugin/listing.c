/* Finds a kernel of which only a listing of symbols is known. Wherever it was moved to, its calls
 * still lead to the starts of its functions. */
#include "plugin/plugin.h"

enum {
    MOST_TARGETS = 48,
    CONVINCING_BITS = 20, /* beyond those that chance needs to pick one of the functions */
    MOST_BITS_OF_A_HIT = 6,
    USUAL_ALIGNMENT = 16,
    SEEDS = 4,
    SMALL_KERNEL = 2000 /* functions; its pages may hold too few calls to prove anything */
};

struct targets {
    uint64_t items[MOST_TARGETS];
    size_t count;
};

/* A kernel moves by whole pages. */
static SONDE_ARRAY(uint64_t) starts_by_offset[PAGE_SIZE];
static struct sonde_map bits_by_start, refused_pages;
static uint64_t first, span;
static bool is_proven;
static uint64_t proven_bias;

static unsigned log2_of(uint64_t number)
{
    return number ? 63 - (unsigned)__builtin_clzll(number) : 0;
}

/* A call that hits a start says little where starts lie close together. */
static unsigned bits_of_a_hit(const struct trace_range *range)
{
    unsigned alignment = 1u << __builtin_ctzll(range->start | USUAL_ALIGNMENT);
    return SONDE_MIN(log2_of((range->end - range->start) / alignment), MOST_BITS_OF_A_HIT);
}

static void index_listing(const struct trace_file *file)
{
    const struct trace_range *ranges = trace->ranges + file->first_range;
    for (uint32_t i = 0; i < file->range_count; i++) {
        SONDE_APPEND(starts_by_offset[ranges[i].start % PAGE_SIZE], ranges[i].start);
        *sonde_map_at(&bits_by_start, ranges[i].start) = bits_of_a_hit(&ranges[i]);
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

/* The evidence for a bias, in bits, plus 1. Some of what looks like a call is part of another
 * instruction, so a third may miss; with more, it is 0. */
static uint64_t evidence(const struct targets *targets, uint64_t bias)
{
    uint64_t sum = 1, misses = 0;
    for (size_t i = 0; i < targets->count; i++) {
        const uint64_t *found = sonde_map_find(&bits_by_start, targets->items[i] - bias);
        if (!found && ++misses > targets->count / 3)
            return 0;
        sum += found ? *found : 0;
    }
    return sum - SONDE_MIN(2 * misses, sum - 1);
}

static bool prove(const struct targets *targets, uint64_t address)
{
    uint64_t needed = CONVINCING_BITS + log2_of(bits_by_start.count), best = needed;
    for (size_t seed = 0; seed < SONDE_MIN(SEEDS, targets->count); seed++) {
        uint64_t target = targets->items[seed];
        for (size_t i = 0; i < starts_by_offset[target % PAGE_SIZE].count; i++) {
            uint64_t bias = target - starts_by_offset[target % PAGE_SIZE].items[i];
            uint64_t found = evidence(targets, bias);
            if (found > best && covers(bias, address)) {
                best = found;
                proven_bias = bias;
                is_proven = true;
            }
        }
    }
    return best > needed;
}

bool place_by_listing(const struct window *window, uint64_t address, uint64_t *bias)
{
    const struct trace_file *file = &trace->files[TRACE_KERNEL_FILE];
    if (!bits_by_start.count)
        index_listing(file);
    if (!is_proven || !covers(proven_bias, address)) {
        uint64_t page =
            window->address + sonde_hash_bytes(window->bytes, SONDE_MIN(window->size, 256));
        if (sonde_map_find(&refused_pages, page))
            return false;
        struct targets targets = calls_in(window);
        if (!prove(&targets, address)) {
            bool is_plausible = evidence(&targets, 0) >
                                (file->range_count < SMALL_KERNEL ? 0 : CONVINCING_BITS / 2);
            if (!is_plausible)
                *sonde_map_at(&refused_pages, page) = 1;
            *bias = 0;
            return is_plausible && covers(0, address);
        }
    }
    *bias = proven_bias;
    return true;
}
