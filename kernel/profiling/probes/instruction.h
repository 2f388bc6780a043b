/* Runs the instruction that a breakpoint displaces. arch/CPU/displace.c does the work. */
#ifndef PROBES_INSTRUCTION_H
#define PROBES_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_INSTRUCTION 15
/* How far from its instruction a slot may be. */
#define SLOT_REACH (1UL << 30)

/* Code that does what the instruction did, and then goes on behind it. */
struct slot {
    uint8_t code[23];
    uint8_t size;   /* of the original; 0 while the slot is free */
    uintptr_t next; /* the address behind the original */
};

/*
 * Fills in a slot that will run at `home`, for the instruction in the first `size` bytes of `code`,
 * which belong at `origin`. False if it is unknown, or cannot run elsewhere.
 */
bool instruction_displace(struct slot *slot, uintptr_t home, const uint8_t *code, size_t size,
                          uintptr_t origin);

/* Whether any of this code may jump to its first byte. A false alarm only makes a probe slower. */
bool code_jumps_to_start(const uint8_t *code, size_t size);

/* Where in the original code a pc within a slot stands. */
static inline uintptr_t slot_origin(const struct slot *slot, uintptr_t pc)
{
    return pc % sizeof *slot ? slot->next : slot->next - slot->size;
}

#endif
