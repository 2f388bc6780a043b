/* Finds the file that some code comes from, by comparing the page around it with the catalog. */
#include "plugin/plugin.h"

enum {
    KEY_SIZE = 16, /* every such stretch of every file is indexed */
    MOST_OF_ONE_KEY = 32,
    NEIGHBOURHOOD = 256, /* pages are judged once for each piece of this size */
    MOST_VERDICTS = 1 << 20,
    MOST_SIGHTINGS = 1024,
    LEAST_MOVED_SIZE = 32, /* shorter code could match anywhere */
    PATCHED_PERCENT = 70   /* of a kernel's bytes that relocation and patching leave alone */
};

struct key {
    uint32_t section, offset;
    uint32_t earlier; /* with the same bytes; its index + 1 */
    uint32_t count;
};

struct match {
    const struct trace_section *section;
    uint64_t bias;
    int64_t score;
};

struct search {
    const struct window *window;
    uint64_t address;
    uint32_t program;
    struct match best;
};

static SONDE_ARRAY(struct key) keys;
static struct sonde_map key_by_bytes;
/* Where sections have been found, other than at their files' own addresses. A ring. */
static struct match sightings[MOST_SIGHTINGS];
static size_t sighting_count;
static SONDE_ARRAY(struct match) verdicts;
static struct sonde_map verdict_by_page;

static uint64_t hash_key(const uint8_t *bytes)
{
    uint64_t halves[2];
    memcpy(halves, bytes, KEY_SIZE);
    return sonde_hash_number(halves[0]) + halves[1];
}

static void index_catalog(void)
{
    for (uint32_t i = 0; i < trace->section_count; i++) {
        const struct trace_section *section = &trace->sections[i];
        for (uint32_t at = 0; at + KEY_SIZE <= section->size; at += KEY_SIZE) {
            uint64_t *last =
                sonde_map_at(&key_by_bytes, hash_key(trace->code + section->code + at));
            uint32_t count = *last ? keys.items[*last - 1].count : 0;
            if (count == MOST_OF_ONE_KEY)
                continue;
            SONDE_APPEND(keys, (struct key){i, at, (uint32_t)*last, count + 1});
            *last = keys.count;
        }
    }
}

static bool covers(struct match match, uint64_t address)
{
    return address - match.bias - match.section->address < match.section->size;
}

/* A program must be the same to the byte, as others share its library. Zeros prove nothing. */
static void consider(struct search *search, const struct trace_section *section, uint64_t bias)
{
    struct match match = {section, bias, 0};
    if (!covers(match, search->address) ||
        (search->best.section == section && search->best.bias == bias))
        return;
    const struct window *window = search->window;
    const struct trace_file *file = &trace->files[section->file];
    size_t in_window = search->address - window->address;
    size_t in_section = search->address - bias - section->address;
    size_t before = SONDE_MIN(in_window, in_section);
    size_t size = before + SONDE_MIN(window->size - in_window, section->size - in_section);
    const uint8_t *seen = window->bytes + in_window - before;
    const uint8_t *known = trace->code + section->code + in_section - before;
    bool is_user = trace_is_user(trace, section->file);
    if (is_user && memcmp(seen, known, size) != 0)
        return;
    unsigned same = 0, telling = 0;
    for (size_t i = 0; i < size; i++) {
        telling += known[i] != 0;
        same += known[i] != 0 && known[i] == seen[i];
    }
    bool is_at_home = !bias || bias == file->bias;
    if (!same || 100 * same < PATCHED_PERCENT * telling || (same < LEAST_MOVED_SIZE && !is_at_home))
        return;
    match.score = 4 * (int64_t)same - 8 * (int64_t)(telling - same) + 2 * is_at_home +
                  (section->file == search->program);
    if (!search->best.section || match.score > search->best.score)
        search->best = match;
}

static void consider_by_bytes(struct search *search)
{
    if (!keys.count)
        index_catalog();
    const struct window *window = search->window;
    size_t at = search->address - window->address;
    size_t end = SONDE_MIN(at + 2 * NEIGHBOURHOOD, window->size);
    for (at -= SONDE_MIN(at, NEIGHBOURHOOD); at + KEY_SIZE <= end; at++) {
        const uint64_t *last = sonde_map_find(&key_by_bytes, hash_key(window->bytes + at));
        uint32_t index = last ? (uint32_t)*last : 0;
        if (index && keys.items[index - 1].count == MOST_OF_ONE_KEY)
            continue;
        for (; index; index = keys.items[index - 1].earlier) {
            const struct key *key = &keys.items[index - 1];
            const struct trace_section *section = &trace->sections[key->section];
            consider(search, section, window->address + at - section->address - key->offset);
        }
    }
}

static struct match find_match(const struct window *window, uint64_t address, uint32_t program)
{
    struct search search = {window, address, program, {0}};
    for (uint32_t i = 0; i < trace->section_count; i++) {
        const struct trace_file *file = &trace->files[trace->sections[i].file];
        consider(&search, &trace->sections[i], 0);
        if (file->bias)
            consider(&search, &trace->sections[i], file->bias);
    }
    for (size_t i = 0; i < SONDE_MIN(sighting_count, MOST_SIGHTINGS); i++)
        consider(&search, sightings[i].section, sightings[i].bias);
    if (search.best.section)
        return search.best;
    consider_by_bytes(&search);
    if (search.best.section)
        sightings[sighting_count++ % MOST_SIGHTINGS] = search.best;
    return search.best;
}

static uint64_t hash_window(const struct window *window)
{
    uint64_t lanes[4] = {window->address, window->size, 0, 0}, words[4];
    size_t at = 0;
    for (; at + sizeof words <= window->size; at += sizeof words) {
        memcpy(words, window->bytes + at, sizeof words);
        for (int i = 0; i < 4; i++)
            lanes[i] = sonde_hash_number(lanes[i] + words[i]);
    }
    return sonde_hash_bytes(lanes, sizeof lanes) +
           sonde_hash_bytes(window->bytes + at, window->size - at);
}

/* Programs that were built alike can share a whole page, so the verdict depends on the program. */
static struct match judge_page(const struct window *window, uint64_t address, uint32_t program)
{
    if (verdicts.count == MOST_VERDICTS) {
        sonde_map_free(&verdict_by_page);
        verdicts.count = 0;
    }
    uint64_t key = hash_window(window) + sonde_key_pair(program, address / NEIGHBOURHOOD);
    const uint64_t *found = sonde_map_find(&verdict_by_page, key);
    struct match match = found ? verdicts.items[*found] : (struct match){0};
    if (found && (!match.section || covers(match, address)))
        return match;
    match = find_match(window, address, program);
    /* What lies just beside a section says nothing of the section itself. */
    bool is_beside = false;
    for (uint32_t i = 0; !match.section && i < trace->section_count; i++)
        is_beside |= distance_between(address - trace->files[trace->sections[i].file].bias,
                                      trace->sections[i].address) < NEIGHBOURHOOD;
    if (!is_beside) {
        *sonde_map_at(&verdict_by_page, key) = verdicts.count;
        SONDE_APPEND(verdicts, match);
    }
    return match;
}

struct placement place_code(const struct window *window, uint64_t address, uint32_t program)
{
    struct placement placement = {TRACE_UNKNOWN_KERNEL, 0};
    struct match match = {0};
    if (trace->section_count)
        match = judge_page(window, address, program);
    if (match.section)
        placement = (struct placement){match.section->file, match.bias};
    else if (trace->files[TRACE_KERNEL_FILE].kind == TRACE_LISTING &&
             place_by_listing(window, address, &placement.bias))
        placement.file = TRACE_KERNEL_FILE;
    struct trace_file *file = &trace->files[placement.file];
    if (!file->is_found && !file->is_placed)
        file->bias = placement.bias;
    file->is_found = true;
    return placement;
}
