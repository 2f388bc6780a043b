/* The source and disassembly of the hottest functions. */
#include "model/model.h"
#include "viewer/data.h"

#include <inttypes.h>

enum {
    CONTEXT_LINES = 3,
    MOST_LINES = 4000,
    MOST_INSTRUCTIONS = 20000
};

/* How much of a stack's heat passes to its caller. */
static const double HEAT_PASSED_ON = 0.5;

struct listing {
    const struct sonde_function *function;
    double heat;
    struct sonde_object *object;
    const struct sonde_symbol *symbol;
    const struct sonde_instruction *instructions;
    size_t instruction_count;
    char *failure;
};

struct listing_list {
    struct listing *items;
    size_t count, capacity;
};

static int hottest_first(const void *first, const void *second)
{
    const struct listing *a = first, *b = second;
    if (a->heat != b->heat)
        return SONDE_COMPARE(b->heat, a->heat);
    if (a->function != b->function)
        return SONDE_COMPARE(a->function->index, b->function->index);
    return SONDE_COMPARE(a->symbol->address, b->symbol->address);
}

/* To be freed. */
static double *heat_by_frame(struct page_data *data)
{
    double *by_frame = sonde_allocate(sonde_profile_frame_count(data->profile), sizeof *by_frame);
    double *heat = data->stack_heat.items;
    for (size_t id = data->stack_heat.count; id-- > 1;) {
        struct sonde_stack stack = sonde_profile_stack(data->profile, (uint32_t)id);
        by_frame[stack.frame] += heat[id];
        heat[stack.caller] += heat[id] * HEAT_PASSED_ON;
    }
    return by_frame;
}

/* A listing is of one symbol, because several may share a name. */
static struct listing_list choose_listings(struct page_data *data)
{
    struct listing_list list = {0};
    struct sonde_map numbers = {0};
    double *heat = heat_by_frame(data);
    for (uint32_t i = 0; i < sonde_profile_frame_count(data->profile); i++) {
        const struct sonde_frame *frame = sonde_profile_frame(data->profile, i);
        const struct sonde_symbol *symbol = heat[i] > 0 ? data_symbol(data, frame) : NULL;
        if (!symbol)
            continue;
        uint64_t *number = sonde_map_at(&numbers, (uintptr_t)symbol);
        if (*number == 0)
            *number = list.count + 1;
        struct listing *listing = SONDE_AT(list, *number - 1);
        listing->function = frame->function;
        listing->object = sonde_profile_place(data->profile, frame).object;
        listing->symbol = symbol;
        listing->heat += heat[i];
    }
    free(heat);
    sonde_map_free(&numbers);
    SONDE_SORT(list, hottest_first);
    list.count = SONDE_MIN(list.count, data->options->code_limit);
    return list;
}

static void disassemble(struct listing *listing)
{
    struct sonde_error error;
    if (!sonde_object_disassemble(listing->object, listing->symbol, &listing->instructions,
                                  &listing->instruction_count, &error))
        listing->failure = sonde_format("%s", error.message);
    else if (listing->instruction_count > MOST_INSTRUCTIONS)
        listing->failure = sonde_format("it has more than %d instructions", MOST_INSTRUCTIONS);
    if (listing->failure)
        listing->instruction_count = 0;
    for (size_t i = 0; i < listing->instruction_count; i++)
        sonde_object_want_lines(listing->object, listing->instructions[i].address);
}

/* The lines of one file that a function's instructions came from. */
struct extent {
    const char *file;
    uint32_t first, last;
};

/* A function's own file comes first, and then any that it includes in its body. */
struct extents {
    struct extent *items;
    size_t count, capacity;
};

/* Returns the index of the line's file. */
static size_t extend(struct extents *extents, const struct sonde_source_line *own)
{
    size_t index = 0;
    while (index < extents->count && strcmp(extents->items[index].file, own->file) != 0)
        index++;
    if (index == extents->count)
        SONDE_APPEND(*extents, (struct extent){own->file, own->line, own->line});
    struct extent *extent = &extents->items[index];
    extent->first = SONDE_MIN(extent->first, own->line);
    extent->last = SONDE_MAX(extent->last, own->line);
    return index;
}

static bool is_same_function(const struct sonde_source_line *a, const struct sonde_source_line *b)
{
    return a->function && b->function && strcmp(a->function, b->function) == 0;
}

/* Its line is the function's own, which for inlined code is that of the call. One copy of a
 * destructor may inline another, whose lines are then its own too. */
static void add_instruction(struct page_data *data, struct sonde_object *object,
                            const struct sonde_instruction *instruction, struct extents *extents)
{
    const struct sonde_source_line *lines;
    size_t count = sonde_object_lines(object, instruction->address, &lines);
    while (count > 1 && is_same_function(&lines[count - 2], &lines[count - 1]))
        count--;
    const struct sonde_source_line *own = count > 0 ? &lines[count - 1] : NULL;
    bool has_line = own && own->file && own->line > 0;
    data_item(data);
    sonde_put_format(&data->json, "[\"%" PRIx64 "\",", instruction->address);
    sonde_put_json(&data->json, instruction->text);
    sonde_put_format(&data->json, ",%zu,%" PRIu32, has_line ? extend(extents, own) : 0,
                     has_line ? own->line : 0);
    for (size_t i = 0; i + 1 < count; i++)
        sonde_put_json_after(&data->json, ",", lines[i].function ? lines[i].function : "?");
    sonde_put_char(&data->json, ']');
}

static void add_source(struct page_data *data, struct sonde_object *object, struct extent extent)
{
    uint32_t first = extent.first > CONTEXT_LINES ? extent.first - CONTEXT_LINES : 1;
    uint32_t count = SONDE_MIN(extent.last - first, MOST_LINES) + 1 + CONTEXT_LINES;
    data_text_member(data, "file", extent.file);
    data_number_member(data, "firstLine", first);
    data_member(data, "lines");
    sonde_put_char(&data->json, '[');
    for (uint32_t i = 0; i < count; i++) {
        const char *text = sonde_object_source_text(object, extent.file, first + i);
        if (!text)
            break;
        data_item(data);
        sonde_put_json(&data->json, text);
    }
    sonde_put_char(&data->json, ']');
}

static void add_listing(struct page_data *data, const struct listing *listing)
{
    struct extents extents = {0};
    data_item(data);
    sonde_put_char(&data->json, '{');
    data_number_member(data, "func", listing->function->index);
    data_text_member(data, "symbol", sonde_object_symbol_name(listing->object, listing->symbol));
    data_text_member(data, "failure", listing->failure);
    data_member(data, "instructions");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < listing->instruction_count; i++)
        add_instruction(data, listing->object, &listing->instructions[i], &extents);
    sonde_put_char(&data->json, ']');
    if (extents.count > 0)
        add_source(data, listing->object, extents.items[0]);
    data_member(data, "included");
    sonde_put_char(&data->json, '[');
    for (size_t i = 1; i < extents.count; i++) {
        data_item(data);
        sonde_put_char(&data->json, '{');
        add_source(data, listing->object, extents.items[i]);
        sonde_put_char(&data->json, '}');
    }
    sonde_put(&data->json, "]}");
    free(extents.items);
}

void add_code(struct page_data *data)
{
    struct listing_list list = choose_listings(data);
    for (size_t i = 0; i < list.count; i++)
        disassemble(&list.items[i]);

    data_member(data, "code");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < list.count; i++) {
        *sonde_map_at(&data->listings, (uintptr_t)list.items[i].symbol) = i + 1;
        add_listing(data, &list.items[i]);
        free(list.items[i].failure);
    }
    sonde_put_char(&data->json, ']');
    free(list.items);
}
