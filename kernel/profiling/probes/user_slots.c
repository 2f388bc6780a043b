/*
 * Where a process runs its displaced instructions: a hash table of slots, in a mapping near the
 * code. A recording sees each slot as a tiny mapping of the place that it stands for, so whatever
 * happens in one is named and unwound as if it had happened there.
 */
#include "profiling/hooks.h"
#include "profiling/probes/probes.h"

#define SLOT_COUNT 8192
#define TABLE_SIZE (SLOT_COUNT * sizeof(struct slot))

const char probe_slots_name[] = "[probes]";

/* Below the code if there is room, as the heap grows above it. */
static uintptr_t find_room(struct address_space *space, uintptr_t near)
{
    for (uintptr_t step = TABLE_SIZE; step < 2 * SLOT_REACH; step += TABLE_SIZE) {
        uintptr_t start = ALIGN_DOWN(near, PAGE_SIZE) - step;
        start += step < SLOT_REACH ? 0 : 2 * SLOT_REACH - TABLE_SIZE;
        if (space_is_free(space, start, start + TABLE_SIZE))
            return start;
    }
    return 0;
}

static uintptr_t table_near(struct address_space *space, uintptr_t origin)
{
    FOR_EACH_MAPPING(mapping, space) {
        if (mapping->path == probe_slots_name && mapping->end - mapping->start >= TABLE_SIZE &&
            mapping->start - origin + SLOT_REACH < 2 * SLOT_REACH)
            return mapping->start;
    }
    uintptr_t start = find_room(space, origin);
    const struct mapping table = {
        .start = start,
        .end = start + TABLE_SIZE,
        .protection = PROT_READ | PROT_EXEC,
        .path = probe_slots_name,
    };
    return start && !space_map(space, &table) ? start : 0;
}

static void describe_slot(struct process *process, const struct slot *slot, uintptr_t home)
{
    uintptr_t origin = slot_origin(slot, home);
    const struct mapping *code = space_find(process->space, origin);

    if (code && code->file) {
        struct mapping described = *code;
        described.start = home;
        described.end = home + sizeof slot->code;
        described.offset = file_offset_of(code, origin);
        profiling_record_mapping(process, &described);
    }
}

void probes_describe_slots(struct process *process, const struct mapping *slots)
{
    for (uintptr_t page = slots->start; page < slots->end; page += PAGE_SIZE) {
        const struct slot *slot = space_peek(process->space, page);
        for (size_t i = 0; slot && i < PAGE_SIZE / sizeof *slot; i++) {
            if (slot[i].size)
                describe_slot(process, &slot[i], page + i * sizeof *slot);
        }
    }
}

static bool fill_slot(struct process *process, const struct slot *slot, uintptr_t home)
{
    struct slot *alias = space_private_pointer(process->space, home);
    if (!alias)
        return false;
    *alias = *slot;
    instructions_changed();
    if (sonde_wants(SONDE_MASK_STATE))
        describe_slot(process, slot, home);
    return true;
}

/* By words: this runs at every breakpoint. */
static bool slots_are_equal(const struct slot *one, const struct slot *other)
{
    for (size_t i = 0; i < sizeof *one / sizeof(uintptr_t); i++) {
        if (((const uintptr_t *)one)[i] != ((const uintptr_t *)other)[i])
            return false;
    }
    return true;
}

/* A slot never changes, as a thread may be asleep in it. New code at its origin gets another. */
uintptr_t user_slot_for(struct slot *slot, const uint8_t *code, size_t size, uintptr_t origin)
{
    struct process *process = current_process();
    uintptr_t table = table_near(process->space, origin);

    for (size_t i = 0; table && i < SLOT_COUNT; i++) {
        uintptr_t home = table + (origin + i) % SLOT_COUNT * sizeof *slot;
        const struct slot *there = space_peek(process->space, home);
        if (!instruction_displace(slot, home, code, size, origin))
            break;
        if (!there || !there->size)
            return fill_slot(process, slot, home) ? home : 0;
        if (slots_are_equal(there, slot))
            return home;
    }
    return 0;
}
