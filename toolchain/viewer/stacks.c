/* The page's functions, frames and tree of stacks. */
#include "analysis/cost.h"
#include "viewer/data.h"

static void add_functions(struct page_data *data)
{
    struct table *table = data_table(data, "functions");
    struct table *others = data_table(data, "otherNames");
    TABLE_COLUMNS(others, "function", "name");
    TABLE_COLUMNS(table, "name", "plainName", "object", "isKernel", "isResolved", "isProfiler");
    for (uint32_t i = 0; i < sonde_profile_function_count(data->profile); i++) {
        const struct sonde_function *function = sonde_profile_function(data->profile, i);
        TABLE_ROW(table, data_string(data, function->label), data_string(data, function->name),
                  data_string(data, function->object), function->is_kernel, function->is_resolved,
                  sonde_is_profiler(function));
        if (function->label != function->name)
            TABLE_ROW(others, i, data_string(data, function->name));
        for (size_t k = 0; k < function->alias_count; k++)
            TABLE_ROW(others, i, data_string(data, function->aliases[k]));
    }
}

static void add_frames(struct page_data *data)
{
    struct table *table = data_table(data, "frames"), *inlines = data_table(data, "inlines");
    TABLE_COLUMNS(table, "function", "address", "ownAddress", "file", "line", "isReturn",
                  "hasSymbol", "listing");
    TABLE_COLUMNS(inlines, "frame", "name");
    for (uint32_t i = 0; i < sonde_profile_frame_count(data->profile); i++) {
        const struct sonde_frame *frame = sonde_profile_frame(data->profile, i);
        const struct sonde_symbol *symbol = data_symbol(data, frame);
        const struct sonde_line *lines;
        size_t count = sonde_profile_lines(data->profile, frame, &lines);
        const struct sonde_line *own = &lines[count - 1];
        TABLE_ROW(table, frame->function->index, frame->address,
                  sonde_profile_place(data->profile, frame).address, data_string(data, own->file),
                  own->line, frame->is_return, symbol != NULL,
                  symbol ? *sonde_map_at(&data->listings, (uintptr_t)symbol) : 0);
        for (const struct sonde_line *line = lines; line < own; line++)
            TABLE_ROW(inlines, i, data_string(data, line->function->label));
    }
}

/* The stacks that events use, and their callers. 0 ends each list. */
struct links {
    uint32_t first_child, next_sibling;
};

static struct links *link_used_stacks(struct page_data *data, size_t count)
{
    struct links *links = sonde_allocate(count, sizeof *links);
    for (size_t stack = data->is_stack_used.count; stack-- > 1;) {
        if (!data->is_stack_used.items[stack])
            continue;
        uint32_t caller = sonde_profile_stack(data->profile, (uint32_t)stack).caller;
        data->is_stack_used.items[caller] = true;
        links[stack].next_sibling = links[caller].first_child;
        links[caller].first_child = (uint32_t)stack;
    }
    return links;
}

/* The tree goes out depth first, as branches: each climbs some levels from the last one's tip, and
 * goes down through new stacks. A stack's frame is told by its place among the frames met under its
 * caller's frame, which is nearly always one digit; 0 takes the next from "newFrames". */
struct tree_writer {
    struct table *branches, *stacks, *new_frames;
    struct sonde_map places;     /* the caller's frame + 1 and the frame -> its place, from 1 */
    SONDE_ARRAY(uint32_t) known; /* by the caller's frame + 1: how many have a place */
};

static void add_stack(struct tree_writer *writer, struct sonde_profile *profile, uint32_t id)
{
    struct sonde_stack stack = sonde_profile_stack(profile, id);
    uint32_t context = stack.caller ? sonde_profile_stack(profile, stack.caller).frame + 1 : 0;
    uint64_t *place = sonde_map_at(&writer->places, sonde_key_pair(context, stack.frame));
    TABLE_ROW(writer->stacks, *place, stack.flags & (SONDE_STACK_IS_CUT | SONDE_STACK_IS_BROKEN));
    if (*place == 0) {
        *place = ++*SONDE_AT(writer->known, context);
        TABLE_ROW(writer->new_frames, stack.frame);
    }
}

uint32_t *add_stacks(struct page_data *data)
{
    add_frames(data);
    add_functions(data); /* after the frames, whose lines may name inlined ones */

    struct tree_writer writer = {0};
    TABLE_COLUMNS(writer.branches = data_table(data, "branches"), "climb", "length");
    TABLE_COLUMNS(writer.stacks = data_table(data, "stacks"), "place", "flags");
    TABLE_COLUMNS(writer.new_frames = data_table(data, "newFrames"), "frame");

    size_t count = SONDE_MAX(sonde_profile_stack_count(data->profile), 1);
    struct links *links = link_used_stacks(data, count);
    uint32_t *numbers = sonde_allocate(count, sizeof *numbers), last_number = 0;
    for (uint32_t stack = links[0].first_child, climb = 0; stack != 0;) {
        uint32_t length = 0;
        for (uint32_t next = stack; next != 0; next = links[stack].first_child, length++) {
            stack = next;
            numbers[stack] = ++last_number;
            add_stack(&writer, data->profile, stack);
        }
        TABLE_ROW(writer.branches, climb, length);
        for (climb = 1; stack != 0 && links[stack].next_sibling == 0; climb++)
            stack = sonde_profile_stack(data->profile, stack).caller;
        stack = links[stack].next_sibling;
    }
    free(links);
    free(writer.known.items);
    sonde_map_free(&writer.places);
    return numbers;
}
