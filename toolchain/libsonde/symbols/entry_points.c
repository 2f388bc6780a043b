/* Tells from the instructions which labels and functions are entered by a call. */
#include "symbols/internal.h"
#include "symbols/search.h"

enum {
    MOST_LABELLED_CODE = 1 << 16, /* that is read after one label */
};

/* How the code of labels without sizes reaches one of them. */
struct arrivals {
    uint64_t lowest_jump, highest_jump; /* their addresses plus one; 0 if there is none */
    bool is_called, is_branched_to, is_fallen_into;
};

static bool is_local_label(const struct sonde_symbol_entry *entry)
{
    return entry->is_local && !entry->is_function && !entry->has_size;
}

static void note_arrival(struct arrivals *arrivals, uint64_t source, unsigned effects)
{
    arrivals->is_called |= effects & SONDE_CALLS;
    arrivals->is_branched_to |= effects & SONDE_BRANCHES;
    if (effects & SONDE_JUMPS && !arrivals->lowest_jump)
        arrivals->lowest_jump = source + 1;
    if (effects & SONDE_JUMPS)
        arrivals->highest_jump = source + 1;
}

/* Whether it runs on into what follows. A call at its end is taken to be one that never returns. */
static bool follow_label(struct sonde_object *object, struct sonde_symbol symbol,
                         struct arrivals *arrivals, bool is_entered)
{
    const struct sonde_cpu *cpu = sonde_object_cpu_at(object, symbol.address);
    struct sonde_bytes code =
        sonde_object_code(object, symbol.address, SONDE_MIN(symbol.size, MOST_LABELLED_CODE));
    bool runs_on = is_entered;
    for (const uint8_t *start = code.at; cpu && sonde_bytes_left(&code);) {
        uint64_t address = symbol.address + (uint64_t)(code.at - start);
        struct sonde_decoded decoded = sonde_decode(cpu, &code);
        uint64_t target = sonde_cpu_word(cpu, address + decoded.distance);
        const struct sonde_symbol_entry *entry = SONDE_FIND_BY_ADDRESS(object->symbols, target);
        if (entry && entry->symbol.address == target && !(decoded.effects & SONDE_IS_PADDING))
            note_arrival(&arrivals[entry - object->symbols.items], address, decoded.effects);
        if (!(decoded.effects & SONDE_IS_PADDING))
            runs_on = !(decoded.effects & (SONDE_NEVER_GOES_ON | SONDE_CALLS));
    }
    return runs_on;
}

/* NASM puts the function's name before that of a local label. */
static bool is_named_after(const struct sonde_symbol *label, const struct sonde_symbol *function)
{
    return (sonde_starts_with(label->raw_name, function->raw_name) &&
            label->raw_name[strlen(function->raw_name)] == '.') ||
           sonde_starts_with(label->raw_name, "..@");
}

/* Code that several stubs jump to belongs to none of them. */
static bool lies_inside(const struct sonde_symbol *label, const struct sonde_symbol *function,
                        struct arrivals arrivals)
{
    if (arrivals.is_called || (arrivals.lowest_jump && arrivals.lowest_jump <= function->address))
        return false;
    return arrivals.is_fallen_into || arrivals.is_branched_to ||
           (arrivals.lowest_jump && arrivals.highest_jump <= label->address + label->size) ||
           is_named_after(label, function);
}

void sonde_drop_inner_labels(struct sonde_object *object)
{
    struct sonde_symbol_entry *entries = object->symbols.items;
    size_t count = object->symbols.count, kept = 0, labels = 0;
    for (size_t i = 0; i < count; i++)
        labels += is_local_label(&entries[i]);
    if (labels == 0)
        return;
    struct arrivals *arrivals = sonde_allocate(count + 1, sizeof *arrivals);
    for (size_t i = 0; i < count; i++)
        if (!entries[i].has_size)
            arrivals[i + 1].is_fallen_into =
                follow_label(object, entries[i].symbol, arrivals, arrivals[i].is_fallen_into);
    for (size_t i = 0; i < count; i++) {
        const struct sonde_symbol_entry *function = kept ? &entries[kept - 1] : NULL;
        if (!function || function->has_size || function->limit <= entries[i].symbol.address ||
            !is_local_label(&entries[i]) ||
            !lies_inside(&entries[i].symbol, &function->symbol, arrivals[i]))
            entries[kept++] = entries[i];
    }
    object->symbols.count = kept;
    free(arrivals);
}

static void find_references(struct sonde_object *object, const struct sonde_symbol *symbol)
{
    const struct sonde_cpu *cpu = sonde_object_cpu_at(object, symbol->address);
    struct sonde_bytes code = sonde_object_code(object, symbol->address, symbol->size);
    struct sonde_decoded before = {0};
    for (const uint8_t *start = code.at; cpu && sonde_bytes_left(&code);) {
        uint64_t address = symbol->address + (uint64_t)(code.at - start);
        struct sonde_decoded decoded = {0};
        cpu->decode(&code, &decoded);
        if (!decoded.distance)
            decoded.distance = sonde_far_call_distance(&before, &decoded);
        uint64_t target = sonde_cpu_word(cpu, address + decoded.distance);
        if (decoded.distance && decoded.effects & SONDE_CALLS)
            *sonde_map_at(&object->references, target) |= SONDE_CALLS;
        else if (decoded.distance && decoded.effects && target - symbol->address >= symbol->size)
            *sonde_map_at(&object->references, target) |= SONDE_JUMPS;
        before.moves[0] = decoded.moves[0];
    }
}

unsigned sonde_object_references(struct sonde_object *object, uint64_t address)
{
    sonde_object_symbol(object, address);
    for (size_t i = 0; !object->has_found_references && i < object->symbols.count; i++)
        find_references(object, &object->symbols.items[i].symbol);
    object->has_found_references = true;
    const uint64_t *found = sonde_map_find(&object->references, address);
    return found ? (unsigned)*found : 0;
}
