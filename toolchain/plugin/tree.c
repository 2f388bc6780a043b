/* The tables that grow with distinct stacks: nodes, threads and the costs of calls. */
#include "plugin/tasks.h"

enum {
    THREADS_OF_A_KIND = 8, /* further tasks share one more, or a loop of forks would never end */
    BUCKET_BITS = 8
};

/* The tasks of one program that began in one function. */
struct kind {
    uint32_t count, last, free;
};

static struct sonde_map node_by_parent, function_by_site, bucket_by_cost, kind_by_start;
static SONDE_ARRAY(struct kind) kinds;
static uint32_t kind_of_thread[TRACE_MAX_THREADS];

static uint32_t add_node(uint32_t parent, uint32_t function, enum trace_entry entry)
{
    uint16_t depth = entry < TRACE_ROOT ? trace->nodes[parent].depth + 1 : 0;
    trace->nodes[trace->node_count] =
        (struct trace_node){.parent = parent, .function = function, .depth = depth, .entry = entry};
    return trace->node_count++;
}

static uint32_t root_of(uint32_t node)
{
    while (trace->nodes[node].entry != TRACE_ROOT)
        node = trace->nodes[node].parent;
    return node;
}

uint32_t thread_of_node(uint32_t node)
{
    return trace->nodes[root_of(node)].function;
}

/* Past a limit, a stack keeps its innermost function and is marked as cut. */
static RARE uint32_t look_up_node(uint32_t parent, uint32_t function, enum trace_entry entry)
{
    uint64_t key = sonde_key_pair(parent, function << 3 | entry);
    const uint64_t *found = sonde_map_find(&node_by_parent, key);
    if (found)
        return (uint32_t)*found;
    const struct trace_node *above = &trace->nodes[parent];
    bool is_over = trace->node_count >= trace->node_limit || above->depth == TRACE_MAX_DEPTH;
    if (is_over && entry < TRACE_ROOT && above->entry != TRACE_CUT)
        return node_for(node_for(root_of(parent), 0, TRACE_CUT), function, entry);
    if (entry < TRACE_ROOT && trace->node_count >= TRACE_MAX_NODES - 3 * TRACE_MAX_THREADS)
        return parent;
    uint32_t node = add_node(parent, function, entry);
    *sonde_map_at(&node_by_parent, key) = node;
    return node;
}

static bool is_node(uint32_t node, uint32_t function, enum trace_entry entry)
{
    return node && trace->nodes[node].function == function && trace->nodes[node].entry == entry;
}

/* A function mostly makes its calls in the same order, which spares a search. */
uint32_t node_for(uint32_t parent, uint32_t function, enum trace_entry entry)
{
    uint32_t last = trace->nodes[parent].last_child, node = trace->nodes[last].follower;
    if (!is_node(node, function, entry)) {
        node = look_up_node(parent, function, entry);
        if (trace->nodes[node].parent != parent)
            return node;
        if (last)
            trace->nodes[last].follower = node;
    }
    return trace->nodes[parent].last_child = node;
}

static RARE uint32_t function_for(uint64_t key, struct trace_function function, uint32_t otherwise)
{
    uint64_t *found = sonde_map_at(&function_by_site, key);
    if (!*found && trace->function_count < TRACE_MAX_FUNCTIONS) {
        trace->functions[trace->function_count] = function;
        *found = trace->function_count++;
    }
    return *found ? (uint32_t)*found : otherwise;
}

uint32_t shown_function(const struct block *block)
{
    if (block->is_named || block->file == TRACE_UNKNOWN_USER)
        return block->function;
    struct trace_function function = {.address = block->address - block->exit.bias,
                                      .file = block->file};
    return function_for(block->site->id, function, block->function);
}

RARE uint32_t handler_for(uint32_t function, enum trace_entry entry)
{
    struct trace_function handler = {.address = trace->functions[function].address,
                                     .file = trace->functions[function].file,
                                     .handles = entry};
    return function_for(sonde_key_pair(entry, function), handler, 0);
}

uint32_t take_thread(uint32_t program, uint32_t function)
{
    uint64_t *index = sonde_map_at(&kind_by_start, sonde_key_pair(program, function));
    if (!*index) {
        SONDE_PUSH(kinds);
        *index = kinds.count;
    }
    struct kind *kind = &kinds.items[*index - 1];
    uint32_t thread = kind->free ? kind->free - 1 : kind->last;
    if (!kind->free && kind->count <= THREADS_OF_A_KIND &&
        trace->thread_count < TRACE_MAX_THREADS) {
        thread = kind->last = trace->thread_count;
        kind->count++;
        kind_of_thread[thread] = (uint32_t)*index - 1;
        trace->threads[thread] = (struct trace_thread){program, add_node(0, thread, TRACE_ROOT), 0,
                                                       kind->count > THREADS_OF_A_KIND};
        trace->thread_count++;
    }
    kind->free = 0;
    trace->threads[thread].tasks++;
    return thread;
}

void release_thread(uint32_t thread)
{
    kinds.items[kind_of_thread[thread]].free = thread + 1;
}

static unsigned ignored_bits(uint64_t cost)
{
    return cost >> BUCKET_BITS ? 64 - BUCKET_BITS - (unsigned)__builtin_clzll(cost) : 0;
}

/* Bucket 0 takes the calls for which there is no room. */
static uint32_t bucket_for(uint32_t function, uint64_t cost)
{
    unsigned ignored = ignored_bits(cost);
    uint32_t rounded = ignored << BUCKET_BITS | (uint32_t)(cost >> ignored);
    uint64_t *found = sonde_map_at(&bucket_by_cost, sonde_key_pair(function, rounded));
    if (!*found && trace->bucket_count < TRACE_MAX_BUCKETS) {
        trace->buckets[trace->bucket_count].function = function;
        *found = trace->bucket_count++;
    }
    return (uint32_t)*found;
}

void record_cost(uint32_t function, uint64_t cost, uint32_t node, uint64_t time)
{
    if (time < trace->start_time)
        return;
    struct trace_costs *costs = &trace->functions[function].costs;
    if (!costs->count++ || cost > costs->most) {
        costs->most = cost;
        costs->dearest_node = node;
        costs->dearest_time = time;
    }
    costs->total += cost;
    struct trace_bucket *bucket = &trace->buckets[costs->last_bucket];
    if (!costs->last_bucket || cost < bucket->least || cost > bucket->most) {
        costs->last_bucket = bucket_for(function, cost);
        bucket = &trace->buckets[costs->last_bucket];
        bucket->least = bucket->count ? SONDE_MIN(bucket->least, cost) : cost;
        bucket->most = SONDE_MAX(bucket->most, cost);
    }
    bucket->count++;
}
