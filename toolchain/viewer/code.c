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
    if (a->heat != b->heat || !a->function || !b->function)
        return SONDE_COMPARE(b->heat, a->heat);
    return SONDE_COMPARE(a->function->index, b->function->index);
}

static void add_heat(struct listing_list *list, struct sonde_profile *profile,
                     const struct sonde_frame *frame, double heat)
{
    struct listing *listing = SONDE_AT(*list, frame->function->index);
    if (!listing->function) {
        struct sonde_place place = sonde_profile_place(profile, frame);
        listing->function = frame->function;
        listing->object = place.object;
        listing->symbol = place.object ? sonde_object_symbol(place.object, place.address) : NULL;
    }
    if (listing->symbol)
        listing->heat += heat;
}

static struct listing_list choose_functions(struct page_data *data)
{
    struct listing_list list = {0};
    double *heat = data->stack_heat.items;
    for (size_t id = data->stack_heat.count; id-- > 1;) {
        if (heat[id] == 0)
            continue;
        struct sonde_stack stack = sonde_profile_stack(data->profile, (uint32_t)id);
        add_heat(&list, data->profile, sonde_profile_frame(data->profile, stack.frame), heat[id]);
        heat[stack.caller] += heat[id] * HEAT_PASSED_ON;
    }
    SONDE_SORT(list, hottest_first);
    list.count = SONDE_MIN(list.count, data->options->code_limit);
    while (list.count > 0 && list.items[list.count - 1].heat == 0)
        list.count--;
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

/* The function's own line for an address, which for inlined code is that of the call; or 0. */
static uint32_t extend(struct extent *extent, const struct sonde_source_line *lines, size_t count)
{
    const struct sonde_source_line *own = count > 0 ? &lines[count - 1] : NULL;
    if (!own || !own->file || own->line == 0)
        return 0;
    if (!extent->file)
        *extent = (struct extent){own->file, own->line, own->line};
    if (strcmp(extent->file, own->file) != 0)
        return 0;
    extent->first = SONDE_MIN(extent->first, own->line);
    extent->last = SONDE_MAX(extent->last, own->line);
    return own->line;
}

static struct extent add_instructions(struct page_data *data, const struct listing *listing)
{
    struct extent extent = {0};
    data_member(data, "instructions");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < listing->instruction_count; i++) {
        const struct sonde_instruction *instruction = &listing->instructions[i];
        const struct sonde_source_line *lines;
        size_t count = sonde_object_lines(listing->object, instruction->address, &lines);
        data_item(data);
        sonde_put_format(&data->json, "[\"%" PRIx64 "\",", instruction->address);
        sonde_put_json(&data->json, instruction->text);
        sonde_put_format(&data->json, ",%" PRIu32 ",", extend(&extent, lines, count));
        sonde_put_json(&data->json, count > 1 ? lines[0].function : NULL);
        sonde_put_char(&data->json, ']');
    }
    sonde_put_char(&data->json, ']');
    return extent;
}

static void add_source(struct page_data *data, struct sonde_object *object, struct extent extent)
{
    uint32_t first = extent.first > CONTEXT_LINES ? extent.first - CONTEXT_LINES : 1;
    uint32_t count = SONDE_MIN(extent.last - first, MOST_LINES) + 1 + CONTEXT_LINES;
    data_text_member(data, "file", extent.file);
    data_number_member(data, "firstLine", first);
    data_member(data, "lines");
    sonde_put_char(&data->json, '[');
    for (uint32_t i = 0; extent.file && i < count; i++) {
        const char *text = sonde_object_source_text(object, extent.file, first + i);
        if (!text)
            break;
        data_item(data);
        sonde_put_json(&data->json, text);
    }
    sonde_put_char(&data->json, ']');
}

void add_code(struct page_data *data)
{
    struct listing_list list = choose_functions(data);
    for (size_t i = 0; i < list.count; i++)
        disassemble(&list.items[i]);

    data_member(data, "code");
    sonde_put_char(&data->json, '[');
    for (size_t i = 0; i < list.count; i++) {
        const struct listing *listing = &list.items[i];
        data_item(data);
        sonde_put_char(&data->json, '{');
        data_number_member(data, "func", listing->function->index);
        data_text_member(data, "failure", listing->failure);
        add_source(data, listing->object, add_instructions(data, listing));
        sonde_put_char(&data->json, '}');
        free(listing->failure);
    }
    sonde_put_char(&data->json, ']');
    free(list.items);
}
