/* Searches code for a path through it. Conditions are not evaluated: every path through sound code
 * leaves the stack the same. */
#include "unwind/paths.h"

#include "symbols/internal.h"

enum {
    MOST_INSTRUCTIONS = 4096,
    LONGEST_INSTRUCTION = 15,
    LARGEST_FUNCTION = 1 << 16,
    PAGE_SIZE_4K = 4096
};

/* A branch that is yet to be tried. */
struct fork {
    uint64_t address;
    size_t move_count;
};

struct search {
    struct sonde_object *object;
    const struct sonde_cpu *cpu;
    uint64_t goal;
    bool has_goal;
    unsigned ending;
    struct sonde_map seen;
    SONDE_ARRAY(struct sonde_move) moves;
    SONDE_ARRAY(struct fork) forks;
};

static struct sonde_decoded decode_at(const struct search *search, uint64_t *address)
{
    struct sonde_bytes code = sonde_object_code(search->object, *address, LONGEST_INSTRUCTION);
    const uint8_t *start = code.at;
    struct sonde_decoded decoded = sonde_decode(search->cpu, &code);
    *address += (uint64_t)(code.at - start);
    return code.failed ? (struct sonde_decoded){.effects = SONDE_GOES_ASTRAY} : decoded;
}

/* After a call that never comes back lies padding, or the start of something else. */
static bool comes_back(const struct search *search, uint64_t address)
{
    const struct sonde_symbol *before = sonde_object_symbol(search->object, address - 1);
    uint64_t next = address;
    struct sonde_decoded decoded = decode_at(search, &next);
    if (before && before == sonde_object_symbol(search->object, address))
        return !(decoded.effects & SONDE_IS_PADDING) || sonde_symbol_has_size(before) ||
               !(decode_at(search, &next).effects & SONDE_IS_PADDING);
    return before && !sonde_symbol_has_size(before) && !(decoded.effects & SONDE_IS_PADDING) &&
           decoded.stack_change >= 0;
}

static void add_moves(struct search *search, const struct sonde_decoded *decoded, uint64_t address)
{
    for (unsigned i = 0; i < decoded->move_count; i++) {
        struct sonde_move move = decoded->moves[i];
        if (move.base >= SONDE_INSTRUCTION_ADDRESS) {
            uint64_t base =
                move.base == SONDE_INSTRUCTION_PAGE ? address & -(uint64_t)PAGE_SIZE_4K : address;
            move.offset = (int64_t)(base + (uint64_t)move.offset);
            move.base = SONDE_INSTRUCTION_ADDRESS;
        }
        SONDE_APPEND(search->moves, move);
    }
    if (decoded->effects & SONDE_CALLS)
        SONDE_APPEND(search->moves, (struct sonde_move){.kind = SONDE_MOVE_CALLS});
}

/* Runs on from an address, taking no branch but noting each. */
static bool follow(struct search *search, uint64_t address)
{
    while (!search->has_goal || address != search->goal) {
        if (search->seen.count == MOST_INSTRUCTIONS || (*sonde_map_at(&search->seen, address))++)
            return false;
        uint64_t next = address;
        struct sonde_decoded decoded = decode_at(search, &next);
        uint64_t target = sonde_cpu_word(search->cpu, address + decoded.distance);
        add_moves(search, &decoded, address);
        search->ending = decoded.effects;
        if (decoded.effects & (SONDE_RETURNS | SONDE_RETURNS_FROM_TRAP))
            return !search->has_goal;
        bool is_goal = search->has_goal && next == search->goal;
        if (decoded.effects & SONDE_GOES_ASTRAY ||
            (decoded.effects & SONDE_CALLS && !is_goal && !comes_back(search, next)))
            return false;
        if (decoded.effects & SONDE_BRANCHES && decoded.distance)
            SONDE_APPEND(search->forks, (struct fork){target, search->moves.count});
        address = decoded.effects & SONDE_JUMPS ? target : next;
    }
    return true;
}

static const struct sonde_path *run_search(struct search *search, uint64_t start,
                                           struct sonde_arena *arena)
{
    bool is_found = follow(search, start);
    while (!is_found && search->forks.count) {
        struct fork fork = search->forks.items[--search->forks.count];
        search->moves.count = fork.move_count;
        is_found = follow(search, fork.address);
    }
    struct sonde_path *path = NULL;
    if (is_found) {
        path =
            sonde_arena_allocate(arena, sizeof *path + search->moves.count * sizeof *path->moves);
        *path = (struct sonde_path){search->ending, search->moves.count};
        for (size_t i = 0; i < path->count; i++)
            path->moves[i] = search->moves.items[i];
    }
    sonde_map_free(&search->seen);
    free(search->moves.items);
    free(search->forks.items);
    return path;
}

const struct sonde_path *sonde_find_exit(struct sonde_place from, bool is_return,
                                         struct sonde_arena *arena)
{
    struct search search = {.object = from.object,
                            .cpu = sonde_object_cpu_at(from.object, from.address - is_return)};
    return is_return && !comes_back(&search, from.address)
               ? NULL
               : run_search(&search, from.address, arena);
}

const struct sonde_path *sonde_find_path(struct sonde_place from, uint64_t goal,
                                         struct sonde_arena *arena)
{
    struct search search = {.object = from.object,
                            .cpu = sonde_object_cpu_at(from.object, from.address),
                            .goal = goal,
                            .has_goal = true};
    uint64_t next = from.address;
    return decode_at(&search, &next).effects & SONDE_IS_PADDING
               ? NULL
               : run_search(&search, from.address, arena);
}

unsigned sonde_function_effects(struct sonde_place start, uint64_t size)
{
    const struct sonde_cpu *cpu = sonde_object_cpu_at(start.object, start.address);
    struct sonde_bytes code =
        sonde_object_code(start.object, start.address, SONDE_MIN(size, LARGEST_FUNCTION));
    unsigned effects = sonde_bytes_left(&code) < size ? SONDE_RETURNS : 0;
    for (const uint8_t *first = code.at; sonde_bytes_left(&code);) {
        uint64_t offset = (uint64_t)(code.at - first);
        struct sonde_decoded decoded = sonde_decode(cpu, &code);
        effects |= decoded.effects;
        if (decoded.effects & (SONDE_JUMPS | SONDE_BRANCHES) && offset + decoded.distance >= size)
            effects |= SONDE_GOES_ASTRAY;
    }
    return effects;
}
