/* Writes what one call of each function cost, and one run of each trap handler. */
#include "machine/tracer/writing.h"

struct summary {
    uint64_t least, median, seen;
    bool is_median_rounded;
    uint64_t unfinished, longest_unfinished, unfinished_time;
    uint32_t unfinished_node;
};

static int compare_buckets(const void *left, const void *right)
{
    const struct trace_bucket *a = left, *b = right;
    return SONDE_COMPARE(a->least, b->least);
}

/* Of an even number of calls, the median is the lower of the middle two. */
static void find_medians(struct trace *trace, struct summary *summaries)
{
    qsort(trace->buckets + 1, trace->bucket_count - 1, sizeof *trace->buckets, compare_buckets);
    for (uint32_t i = 1; i < trace->bucket_count; i++) {
        const struct trace_bucket *bucket = &trace->buckets[i];
        struct summary *summary = &summaries[bucket->function];
        uint64_t middle = (trace->functions[bucket->function].costs.count + 1) / 2;
        if (!bucket->count)
            continue;
        if (!summary->seen)
            summary->least = bucket->least;
        if (summary->seen < middle) {
            uint64_t rank = middle - summary->seen;
            bool is_inside = rank > 1 && rank != bucket->count;
            summary->median = is_inside   ? bucket->least + (bucket->most - bucket->least) / 2
                              : rank == 1 ? bucket->least
                                          : bucket->most;
            summary->is_median_rounded = is_inside && bucket->least != bucket->most;
        }
        summary->seen += bucket->count;
    }
}

/* A call that is interrupted at the end has not cost what its handler has. */
static void find_unfinished(const struct trace *trace, const struct trace_stack *stack,
                            struct summary *summaries)
{
    uint64_t clock = stack->clock;
    for (uint32_t depth = stack->depth; depth-- > 0;) {
        const struct trace_frame *frame = &stack->frames[depth];
        const struct trace_node *node = &trace->nodes[frame->node];
        if (frame->start == TRACE_UNTIMED || node->entry >= TRACE_ROOT)
            continue;
        struct summary *summary = &summaries[node->function];
        if (frame->time >= trace->start_time &&
            (!summary->unfinished++ || clock - frame->start > summary->longest_unfinished)) {
            summary->longest_unfinished = clock - frame->start;
            summary->unfinished_node = frame->node;
            summary->unfinished_time = frame->time;
        }
        if (node->entry == TRACE_BY_INTERRUPT)
            clock = frame->start;
    }
}

void write_costs(struct writing *writing)
{
    struct trace *trace = writing->trace;
    struct summary *summaries = sonde_allocate(trace->function_count, sizeof *summaries);
    find_medians(trace, summaries);
    for (uint32_t i = 0; i < trace->task_count; i++)
        find_unfinished(trace, &trace->stacks[i], summaries);
    for (uint32_t i = 1; i < trace->function_count; i++) {
        const struct trace_function *function = &trace->functions[i];
        const struct trace_costs *costs = &function->costs;
        const struct summary *summary = &summaries[i];
        if (!costs->count && !summary->unfinished)
            continue;
        uint32_t node = costs->count ? costs->dearest_node : summary->unfinished_node;
        uint64_t time = costs->count ? costs->dearest_time : summary->unfinished_time;
        const uint64_t fields[] = {function->handles,
                                   costs->count,
                                   costs->total,
                                   summary->least,
                                   summary->median,
                                   costs->most,
                                   summary->is_median_rounded || summary->seen != costs->count,
                                   time - trace->start_time,
                                   function->handles
                                       ? costs->entries - SONDE_MIN(costs->count, costs->entries)
                                       : summary->unfinished,
                                   summary->longest_unfinished};
        struct host_record record = record_at(writing, SONDE_CALL_COSTS, node);
        record.fields = fields;
        record.field_count = SONDE_COUNT(fields);
        chunk_writer_add(&writing->writer, &record);
    }
    free(summaries);
}
