/* Address spaces: which mapping covers which addresses, as the walk goes on. */
#include "model/profile.h"

struct model_mapping *sonde_intern_mapping(struct sonde_profile *profile,
                                           const struct sonde_record *mmap)
{
    struct sonde_profile_mapping shown = {
        .start = sonde_field(mmap, SONDE_AT_MAP_START),
        .size = sonde_field(mmap, SONDE_AT_MAP_SIZE),
        .file_offset = sonde_field(mmap, SONDE_AT_MAP_OFFSET),
        .has_file_offset = sonde_has_field(mmap, SONDE_AT_MAP_OFFSET),
        .name = sonde_keep_text(profile, mmap->text.bytes, mmap->text.size),
        .build_id = sonde_keep_hex(profile, mmap->data),
    };
    uint64_t flags = sonde_field(mmap, SONDE_AT_FLAGS);
    bool is_code = flags & SONDE_EXECUTABLE || *shown.build_id;
    const uint64_t key[] = {shown.start,           shown.size,
                            shown.file_offset,     shown.has_file_offset * 2 + is_code,
                            (uintptr_t)shown.name, (uintptr_t)shown.build_id};
    shown.index = sonde_intern(&profile->mappings.keys, key, sizeof key);
    if (shown.index == profile->mappings.count) {
        struct model_mapping *mapping = sonde_arena_allocate(&profile->arena, sizeof *mapping);
        *mapping = (struct model_mapping){.shown = shown, .is_code = is_code};
        SONDE_APPEND(profile->mappings, mapping);
        profile->maps_programs |= is_code && shown.has_file_offset && !(flags & SONDE_IN_KERNEL);
    }
    return profile->mappings.items[shown.index];
}

void sonde_space_restart(struct model_space *space, const char *executable)
{
    space->ranges.count = 0;
    space->executable = executable;
    space->layout = sonde_hash_number((uintptr_t)executable);
    space->is_doubtful = false;
}

void sonde_space_distrust(struct model_space *space)
{
    sonde_space_restart(space, NULL);
    space->is_doubtful = true;
    space->layout = 1; /* unlike that of any trusted space */
}

struct model_space *sonde_space_of(struct sonde_profile *profile, struct model_process *process)
{
    struct model_space *space = process ? &process->now.space : &profile->walk.kernel_space;
    if (space->losses != profile->walk.losses) {
        sonde_space_distrust(space);
        space->losses = profile->walk.losses;
    }
    return space;
}

void sonde_space_inherit(struct model_space *space, const struct model_space *parent)
{
    SONDE_RESERVE(space->ranges, parent->ranges.count);
    for (size_t i = 0; i < parent->ranges.count; i++)
        space->ranges.items[i] = parent->ranges.items[i];
    space->ranges.count = parent->ranges.count;
    space->executable = parent->executable;
    space->layout = parent->layout;
    space->is_doubtful = parent->is_doubtful;
}

/* The index of the first range that ends after the address. */
static size_t first_ending_after(const struct model_space *space, uint64_t address)
{
    size_t low = 0, high = space->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->ranges.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct model_mapping *sonde_space_find(const struct model_space *space, uint64_t address)
{
    size_t at = first_ending_after(space, address);
    if (at == space->ranges.count || space->ranges.items[at].start > address)
        return NULL;
    return space->ranges.items[at].mapping;
}

/* The layout is a sum of these, so that it does not depend on the order of mapping. */
static uint64_t layout_term(const struct model_range *range)
{
    const uint64_t words[] = {range->start, range->end, range->mapping->shown.index};
    return range->mapping->is_code ? sonde_hash_bytes(words, sizeof words) : 0;
}

bool sonde_space_map(struct model_space *space, uint64_t start, uint64_t size,
                     struct model_mapping *mapping)
{
    uint64_t end = start + SONDE_MIN(size, UINT64_MAX - start);
    if (start == end)
        return true;
    SONDE_RESERVE(space->ranges, space->ranges.count + 2);
    struct model_range *ranges = space->ranges.items, pieces[3];
    size_t first = first_ending_after(space, start), after = first, count = 0;
    for (; after < space->ranges.count && ranges[after].start < end; after++)
        space->layout -= layout_term(&ranges[after]);

    /* What is left of the first overlapped range, the new one, and what is left of the last. */
    if (first < after && ranges[first].start < start)
        pieces[count++] = (struct model_range){ranges[first].start, start, ranges[first].mapping};
    if (mapping)
        pieces[count++] = (struct model_range){start, end, mapping};
    if (first < after && ranges[after - 1].end > end)
        pieces[count++] =
            (struct model_range){end, ranges[after - 1].end, ranges[after - 1].mapping};
    size_t room = MODEL_MOST_RANGES - space->ranges.count + (after - first);
    bool fits = count <= room;
    count = SONDE_MIN(count, room);

    memmove(&ranges[first + count], &ranges[after], (space->ranges.count - after) * sizeof *ranges);
    space->ranges.count = space->ranges.count + count - (after - first);
    for (size_t i = 0; i < count; i++) {
        ranges[first + i] = pieces[i];
        space->layout += layout_term(&pieces[i]);
    }
    return fits;
}
