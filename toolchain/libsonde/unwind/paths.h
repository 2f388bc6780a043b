/* Paths through code, as the moves that their instructions make. */
#ifndef SONDE_UNWIND_PATHS_H
#define SONDE_UNWIND_PATHS_H

#include "cpu/cpu.h"
#include "symbols/object.h"

enum {
    SONDE_MOVE_CALLS = SONDE_MOVE_STORES + 1 /* a further kind: a call, which is stepped over */
};

/* Offsets from SONDE_INSTRUCTION_ADDRESS have been made the object's own addresses. */
struct sonde_path {
    unsigned ending; /* the effects of its last instruction */
    size_t count;
    struct sonde_move moves[];
};

/* A path from an address to the first return that can be found, from a call or a trap; or NULL. */
const struct sonde_path *sonde_find_exit(struct sonde_place from, bool is_return,
                                         struct sonde_arena *arena);
/* A path from one address up to another, without returns; or NULL. */
const struct sonde_path *sonde_find_path(struct sonde_place from, uint64_t goal,
                                         struct sonde_arena *arena);

/* The effects of all a function's instructions. A jump out of it counts as going astray. */
unsigned sonde_function_effects(struct sonde_place start, uint64_t size);

#endif
