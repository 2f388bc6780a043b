/* Spreads each distinct stack's amount over the code that it passes through. */
#include "base/map.h"

struct entry_range {
    uint32_t start, count;
};

struct flattening {
    struct sonde_profile *profile;
    enum sonde_code_unit unit;
    struct sonde_flat flat;
    struct sonde_interner keys; /* its ids are places in `flat` */
    /* Each frame's entries, innermost first, are a range of `frame_entries`. */
    SONDE_ARRAY(struct entry_range) frames;
    SONDE_ARRAY(uint32_t) frame_entries;
    SONDE_ARRAY(size_t) last_counted; /* for each entry, the last stack in its total */
};

/* The key is made of addresses, since equal names are equal pointers. A place with no source falls
 * back from its line to its function, and from its file to its object. */
static uint32_t entry_of(struct flattening *flattening, const struct sonde_line *place)
{
    enum sonde_code_unit unit = flattening->unit;
    bool has_source = unit != SONDE_PER_FUNCTION && unit != SONDE_PER_OBJECT && *place->file;
    uintptr_t key[2] = {(uintptr_t)place->function, 0};
    if (has_source) {
        key[0] = (uintptr_t)place->file;
        key[1] = unit == SONDE_PER_LINE ? place->line : 0;
    } else if (place->function && (unit == SONDE_PER_OBJECT || unit == SONDE_PER_FILE)) {
        key[0] = (uintptr_t)place->function->object;
    }
    uint32_t entry = sonde_intern(&flattening->keys, key, sizeof key);
    if (entry == flattening->flat.count) {
        SONDE_APPEND(flattening->flat, (struct sonde_flat_entry){.place = *place});
        SONDE_APPEND(flattening->last_counted, 0);
    }
    return entry;
}

static struct entry_range entries_of(struct flattening *flattening, uint32_t frame_index)
{
    struct entry_range *range = SONDE_AT(flattening->frames, frame_index);
    if (range->count > 0)
        return *range;

    const struct sonde_frame *frame = sonde_profile_frame(flattening->profile, frame_index);
    struct sonde_line whole_function = {frame->function, "", 0};
    const struct sonde_line *lines = &whole_function;
    size_t count = 1;
    if (flattening->unit == SONDE_PER_LINE || flattening->unit == SONDE_PER_FILE)
        count = sonde_profile_lines(flattening->profile, frame, &lines);
    *range = (struct entry_range){(uint32_t)flattening->frame_entries.count, (uint32_t)count};
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = entry_of(flattening, &lines[i]);
        SONDE_APPEND(flattening->frame_entries, entry);
    }
    return *range;
}

static void count_once(struct flattening *flattening, uint32_t entry, size_t stack_number,
                       uint64_t amount)
{
    if (flattening->last_counted.items[entry] == stack_number)
        return;
    flattening->last_counted.items[entry] = stack_number;
    flattening->flat.items[entry].total += amount;
}

static void spread(struct flattening *flattening, const struct sonde_stack_total *total,
                   size_t stack_number)
{
    if (total->stack == 0) {
        uint32_t entry = entry_of(flattening, &(struct sonde_line){NULL, "", 0});
        flattening->flat.items[entry].self += total->amount;
        count_once(flattening, entry, stack_number, total->amount);
    }
    for (uint32_t id = total->stack; id != 0;) {
        struct sonde_stack stack = sonde_profile_stack(flattening->profile, id);
        struct entry_range range = entries_of(flattening, stack.frame);
        const uint32_t *entries = &flattening->frame_entries.items[range.start];
        if (id == total->stack)
            flattening->flat.items[entries[0]].self += total->amount;
        for (uint32_t i = 0; i < range.count; i++)
            count_once(flattening, entries[i], stack_number, total->amount);
        id = stack.caller;
    }
}

struct sonde_flat sonde_flatten(struct sonde_profile *profile, const struct sonde_totals *totals,
                                enum sonde_code_unit unit)
{
    struct flattening flattening = {.profile = profile, .unit = unit};
    for (size_t i = 0; i < totals->count; i++)
        spread(&flattening, &totals->items[i], i + 1);
    sonde_interner_free(&flattening.keys);
    free(flattening.frames.items);
    free(flattening.frame_entries.items);
    free(flattening.last_counted.items);
    return flattening.flat;
}
