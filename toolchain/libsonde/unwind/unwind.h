/* Turns what a kernel recorded of a stack into the true frames. A frame is never invented:
 * where the truth cannot be known, the stack ends and is marked broken. */
#ifndef SONDE_UNWIND_UNWIND_H
#define SONDE_UNWIND_UNWIND_H

#include "base/bytes.h"
#include "symbols/object.h"

/* What lies at an address that is in no known object. */
enum sonde_address_kind {
    SONDE_MAY_BE_CODE,
    SONDE_IS_NO_CODE,
    SONDE_IS_CODE,
    SONDE_IS_SIGNAL_RETURN /* code that the kernel supplies, to which a handler returns */
};

enum {
    SONDE_RECENT_SITES = 4096
};

/* What the unwinder lately found at an address. Zeroed, it holds nothing. */
struct sonde_recent_site {
    uint64_t layout, address;
    const struct sonde_site *site;
};

struct sonde_address_space {
    /* Says which object held an address when the event happened. False if none is known to. */
    bool (*locate)(void *context, uint64_t address, struct sonde_place *place);
    void *context;
    /* Both may be NULL. The CPU lets a stack go on from code that has no binary. */
    enum sonde_address_kind (*classify)(void *context, uint64_t address);
    const struct sonde_cpu *cpu;
    /* SONDE_RECENT_SITES of them, or NULL. Spaces that share them differ in their layouts. */
    struct sonde_recent_site *recent;
    uint64_t layout;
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

enum {
    SONDE_SNAPSHOT_REGISTERS = 64,
    /* From here on, pairs of registers give the address and size of further pieces of memory, such
     * as a second stack. Their bytes end the copy, in that order. */
    SONDE_FIRST_PIECE_REGISTER = 48,
    SONDE_MOST_PIECES = 1 + (SONDE_SNAPSHOT_REGISTERS - SONDE_FIRST_PIECE_REGISTER) / 2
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

enum sonde_break {
    SONDE_BREAKS_AT_BAD_WORD, /* what should be a return address is none, or cannot be read */
    SONDE_BREAKS_WITHOUT_BINARY,
    SONDE_BREAKS_WITHOUT_FRAME_POINTER,
    SONDE_BREAKS_WITHOUT_RULES, /* no call-frame information, and the instructions do not tell */
    SONDE_BREAKS_AT_TRAP,       /* or a signal, whose interrupted registers are out of reach */
    SONDE_BREAKS_AT_OTHER_STACK,
    SONDE_BREAK_COUNT
};

/* Memory from `start` up to and including the word at `address`. */
struct sonde_wanted_memory {
    uint64_t start, address;
    bool is_wanted;
};

/* The caller sets `frames` and `capacity` (at least 1); frames beyond it are cut. */
struct sonde_unwound {
    struct sonde_unwound_frame *frames; /* innermost first */
    size_t capacity, count;
    bool is_cut, is_broken;
    bool has_met_trap; /* in a snapshot */
    enum sonde_break cause;
    struct sonde_wanted_memory wanted; /* with which a snapshot might have gone further */
};

/* Both depend only on their arguments, so the caller may remember their results. Code that
 * `locate` does not know is taken to keep frame pointers. */
void sonde_unwind_walk(const struct sonde_walk *walk, const struct sonde_address_space *space,
                       struct sonde_unwound *result);
void sonde_unwind_snapshot(const struct sonde_snapshot *snapshot,
                           const struct sonde_address_space *space, struct sonde_unwound *result);

/* A stopped CPU, whose memory can be read. */
struct sonde_stopped_cpu {
    uint64_t pc;
    uint64_t registers[SONDE_SNAPSHOT_REGISTERS], valid_registers; /* as in a snapshot */
    /* Appends up to `size` bytes, as far as they can be read. */
    void (*read)(void *context, uint64_t address, size_t size, struct sonde_buffer *bytes);
    void *context;
};

/* Copies what unwinding needs, from `least` to `most` bytes, and makes a snapshot that points into
 * `stopped` and `copy`. The space must name its CPU. */
struct sonde_snapshot sonde_take_snapshot(struct sonde_stopped_cpu *stopped,
                                          const struct sonde_address_space *space, size_t least,
                                          size_t most, struct sonde_buffer *copy);

/* Whether a function of this name starts a program or a thread, so that its callers do not matter.
 */
bool sonde_is_start_up_code(const char *name);

/* How far into its function an address lies, by call-frame information; 0 if that has no entry.
 * It lets the addresses of a function without a name be counted together. */
uint64_t sonde_offset_in_function(struct sonde_place place);

#endif
