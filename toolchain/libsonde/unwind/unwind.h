/* Turns what a kernel recorded of a stack into the true frames. A frame is never invented:
 * where the truth cannot be known, the stack ends and is marked broken. */
#ifndef SONDE_UNWIND_UNWIND_H
#define SONDE_UNWIND_UNWIND_H

#include "symbols/object.h"

/* Says which object held an address when the event happened. False if none is known to. */
struct sonde_address_space {
    bool (*locate)(void *context, uint64_t address, struct sonde_place *place);
    void *context;
};

/* A word from the top of the stack (x86), or the link register (slot 0). */
struct sonde_caller_hint {
    uint64_t value;
    unsigned slot; /* words above the stack pointer */
};

enum sonde_walk_end {
    SONDE_WALK_AT_ROOT,      /* a null frame pointer */
    SONDE_WALK_AT_INTERRUPT, /* an interrupt frame, or the entry from user mode */
    SONDE_WALK_AT_LIMIT,
    SONDE_WALK_AT_BAD_POINTER,
};

/* One run of a frame-pointer walk. A stack's user part is one; its kernel part is one more for
 * each interrupt frame that it crosses. */
struct sonde_walk {
    uint64_t pc;
    const struct sonde_caller_hint *hints;
    size_t hint_count;
    const uint64_t *returns; /* innermost first */
    size_t return_count;
    enum sonde_walk_end end;
};

/* Registers, and the stack from the stack pointer upwards. */
struct sonde_snapshot {
    uint64_t pc;
    const uint64_t *registers; /* indexed by DWARF number; only the valid ones are read */
    uint64_t valid_registers;  /* bit N stands for registers[N] */
    const uint8_t *stack;
    size_t stack_size;
    bool stack_goes_on; /* beyond the copy: running out of it is then a cut, not a break */
};

struct sonde_unwound_frame {
    uint64_t address;
    bool is_return; /* so look it up minus one */
};

/* The caller sets `frames` and `capacity` (at least 1); frames beyond it are cut. */
struct sonde_unwound {
    struct sonde_unwound_frame *frames; /* innermost first */
    size_t capacity, count;
    bool is_cut, is_broken;
};

/* Both depend only on their arguments, so the caller may remember their results. Code that
 * `locate` does not know is taken to keep frame pointers. */
void sonde_unwind_walk(const struct sonde_walk *walk, const struct sonde_address_space *space,
                       struct sonde_unwound *result);
void sonde_unwind_snapshot(const struct sonde_snapshot *snapshot,
                           const struct sonde_address_space *space, struct sonde_unwound *result);

/* How far into its function an address lies, by call-frame information; 0 if that has no entry.
 * It lets the addresses of a function without a name be counted together. */
uint64_t sonde_offset_in_function(struct sonde_place place);

#endif
