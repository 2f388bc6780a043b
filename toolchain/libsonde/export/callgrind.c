/* Writes callgrind's format, for KCachegrind and callgrind_annotate: each function's own cost by
 * line, and the calls between functions with all that they cost. */
#include "export/export.h"

#include "analysis/counted.h"
#include "analysis/paths.h"
#include "analysis/totals.h"
#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>

/* A cost at a frame: its own, or with `callee` that of the calls from there. */
struct cost {
    const struct sonde_frame *frame, *callee;
    uint64_t amount, calls;
};

struct graph {
    struct sonde_profile *profile;
    struct sonde_output *output;
    SONDE_ARRAY(struct cost) costs;
    struct sonde_map cost_by_frames;
    struct sonde_interner names[3];                /* of objects, files and functions */
    SONDE_ARRAY(const struct sonde_frame *) homes; /* by function: its lowest frame */
};

enum {
    OBJECTS,
    FILES,
    FUNCTIONS
};

static struct cost *cost_at(struct graph *graph, const struct sonde_frame *frame,
                            const struct sonde_frame *callee)
{
    uint64_t *place =
        sonde_map_at(&graph->cost_by_frames,
                     sonde_key_pair(frame->index, callee ? callee->function->index + 1 : 0));
    if (!*place) {
        SONDE_APPEND(graph->costs, (struct cost){frame, callee, 0, 0});
        *place = graph->costs.count;
    }
    const struct sonde_frame **home = SONDE_AT(graph->homes, frame->function->index);
    if (!*home || frame->address < (*home)->address)
        *home = frame;
    return &graph->costs.items[*place - 1];
}

static const struct sonde_frame *innermost(const struct graph *graph, uint32_t stack)
{
    return sonde_profile_frame(graph->profile, sonde_profile_stack(graph->profile, stack).frame);
}

/* A caller's id is smaller, so one pass downwards adds each stack's cost to its callers'. */
static void add_stacks(struct graph *graph, const struct sonde_weight *weight)
{
    struct sonde_totals totals = sonde_total_by_stack(graph->profile, weight, SONDE_BY_STACK);
    size_t count = sonde_profile_stack_count(graph->profile);
    uint64_t *whole = sonde_allocate(count, sizeof *whole);
    for (size_t i = 0; i < totals.count; i++) {
        uint32_t stack = totals.items[i].stack;
        whole[stack] = totals.items[i].amount;
        if (stack)
            cost_at(graph, innermost(graph, stack), NULL)->amount += whole[stack];
    }
    for (uint32_t stack = (uint32_t)count; stack-- > 1;) {
        uint32_t caller = sonde_profile_stack(graph->profile, stack).caller;
        if (!caller || !whole[stack])
            continue;
        whole[caller] += whole[stack];
        cost_at(graph, innermost(graph, caller), innermost(graph, stack))->amount += whole[stack];
    }
    free(whole);
    free(totals.items);
}

static void add_calls(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct graph *graph = context;
    uint32_t caller = sonde_profile_stack(graph->profile, event->stack).caller;
    if (caller)
        cost_at(graph, innermost(graph, caller), innermost(graph, event->stack))->calls += amount;
}

/* A trace's stacks hold only the starts of functions, so their costs are shared out to the
 * instructions, wherever the two agree to the last one. */
static void share_out(struct graph *graph, const struct sonde_weight *executions)
{
    struct sonde_totals totals = sonde_total_by_stack(graph->profile, executions, SONDE_BY_STACK);
    size_t count = sonde_profile_function_count(graph->profile);
    uint64_t *difference = sonde_allocate(count, sizeof *difference);
    for (size_t i = 0; i < graph->costs.count; i++)
        if (!graph->costs.items[i].callee)
            difference[graph->costs.items[i].frame->function->index] +=
                graph->costs.items[i].amount;
    for (size_t i = 0; i < totals.count; i++)
        if (totals.items[i].stack)
            difference[innermost(graph, totals.items[i].stack)->function->index] -=
                totals.items[i].amount;
    for (size_t i = 0; i < graph->costs.count; i++)
        if (!graph->costs.items[i].callee &&
            !difference[graph->costs.items[i].frame->function->index])
            graph->costs.items[i].amount = 0;
    for (size_t i = 0; i < totals.count; i++) {
        const struct sonde_frame *frame = innermost(graph, totals.items[i].stack);
        if (totals.items[i].stack && !difference[frame->function->index])
            cost_at(graph, frame, NULL)->amount += totals.items[i].amount;
    }
    free(difference);
    free(totals.items);
}

/* A name is written once, and then stands for itself by its number. */
static void put_name(struct graph *graph, const char *key, unsigned kind, const char *name)
{
    name = *name ? name : "???";
    size_t count = graph->names[kind].count;
    uint32_t id = sonde_intern(&graph->names[kind], name, strlen(name));
    sonde_put_format(graph->output, "%s=(%" PRIu32 ")%s", key, id + 1, id == count ? " " : "");
    if (id == count)
        sonde_put_printable(graph->output, name);
    sonde_put_char(graph->output, '\n');
}

/* Inlined code stands at the line of the function's own file that it came from. */
static struct sonde_line line_of(struct graph *graph, const struct sonde_frame *frame)
{
    const struct sonde_line *lines;
    size_t count = sonde_profile_lines(graph->profile, frame, &lines);
    return lines[count - 1];
}

static const struct sonde_frame *home_of(struct graph *graph, const struct sonde_frame *frame)
{
    const struct sonde_frame *home = *SONDE_AT(graph->homes, frame->function->index);
    return home ? home : frame;
}

/* The readers tell functions apart by file and name, so without a file the object stands in. */
static void put_function(struct graph *graph, const char *const keys[3],
                         const struct sonde_frame *frame)
{
    const struct sonde_function *function = frame->function;
    const char *file = line_of(graph, home_of(graph, frame)).file;
    put_name(graph, keys[OBJECTS], OBJECTS, function->object);
    put_name(graph, keys[FILES], FILES, *file ? file : function->object);
    put_name(graph, keys[FUNCTIONS], FUNCTIONS, function->label);
}

static void put_position(struct graph *graph, const struct sonde_frame *frame)
{
    struct sonde_place place = sonde_profile_place(graph->profile, frame);
    struct sonde_line line = line_of(graph, frame);
    bool is_in_own_file = line.file == line_of(graph, home_of(graph, frame)).file;
    sonde_put_format(graph->output, "0x%" PRIx64 " %" PRIu32,
                     place.object ? place.address : frame->address, is_in_own_file ? line.line : 0);
}

static int compare_costs(const void *first, const void *second)
{
    const struct cost *a = first, *b = second;
    if (a->frame->function != b->frame->function)
        return SONDE_COMPARE(a->frame->function->index, b->frame->function->index);
    if (a->frame != b->frame)
        return SONDE_COMPARE(a->frame->index, b->frame->index);
    return SONDE_COMPARE(a->callee ? a->callee->function->index + 1 : 0,
                         b->callee ? b->callee->function->index + 1 : 0);
}

static void put_costs(struct graph *graph)
{
    const struct sonde_function *function = NULL;
    SONDE_SORT(graph->costs, compare_costs);
    for (size_t i = 0; i < graph->costs.count; i++) {
        const struct cost *cost = &graph->costs.items[i];
        if (!cost->amount && !cost->calls)
            continue;
        if (cost->frame->function != function) {
            sonde_put_char(graph->output, '\n');
            put_function(graph, (const char *[]){"ob", "fl", "fn"}, cost->frame);
            function = cost->frame->function;
        }
        /* The format has no way to say that the number of calls is unknown, or 0. */
        if (cost->callee) {
            put_function(graph, (const char *[]){"cob", "cfi", "cfn"}, cost->callee);
            sonde_put_format(graph->output, "calls=%" PRIu64 " ", SONDE_MAX(cost->calls, 1));
            put_position(graph, home_of(graph, cost->callee));
            sonde_put_char(graph->output, '\n');
        }
        put_position(graph, cost->frame);
        sonde_put_format(graph->output, " %" PRIu64 "\n", cost->amount);
    }
}

bool sonde_export_callgrind(const struct sonde_export *export, struct sonde_output *output,
                            struct sonde_error *error)
{
    (void)error;
    struct graph graph = {.profile = export->profile, .output = output};
    const struct sonde_weight *weight = &export->weight;
    const struct sonde_weight *calls = sonde_find_weight(export->profile, "calls");
    const struct sonde_weight *executions = sonde_find_weight(export->profile, "executions");
    bool is_instructions = weight->unit == SONDE_UNIT_INSTRUCTIONS && !weight->is_sampled;
    add_stacks(&graph, weight);
    if (calls && calls->types == weight->types)
        sonde_weigh(export->profile, calls, add_calls, &graph);
    if (executions && is_instructions)
        share_out(&graph, executions);

    uint64_t total = 0;
    for (size_t i = 0; i < graph.costs.count; i++)
        total += graph.costs.items[i].callee ? 0 : graph.costs.items[i].amount;
    char *event = sonde_printable_copy(is_instructions ? "Ir" : weight->name);
    for (char *at = event; (at = strpbrk(at, " -:="));)
        *at = '_';
    sonde_put(output, "# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: ");
    sonde_put_printable(output, export->title ? export->title : "");
    sonde_put_format(output, "\npositions: instr line\nevents: %s\nsummary: %" PRIu64 "\n", event,
                     total);
    put_costs(&graph);

    free(event);
    free(graph.costs.items);
    free(graph.homes.items);
    sonde_map_free(&graph.cost_by_frames);
    for (size_t i = 0; i < SONDE_COUNT(graph.names); i++)
        sonde_interner_free(&graph.names[i]);
    return true;
}
