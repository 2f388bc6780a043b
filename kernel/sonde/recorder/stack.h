/* Writing a stack: whole, as what differs from the writer's last one, or as one pc alone. */
#ifndef SONDE_STACK_H
#define SONDE_STACK_H

#include "upcalls.h"

/* For all of a stack but its callers and copies, which make sure of their own room. */
#define SONDE_PART_ROOM \
    (SONDE_WALK ? 1 + (1 + SONDE_MAX_HINTS) * SONDE_MAX_WORD_VARINT : SONDE_MAX_WORD_VARINT)
/* With this much more, a few new callers always fit, so that only a deep stack is walked twice. */
#define SONDE_CALLERS_ROOM (SONDE_WALK ? 16 : 0)
#define SONDE_STACK_ROOM (1 + SONDE_STACK_PARTS * SONDE_PART_ROOM + SONDE_CALLERS_ROOM)

/* What a slot holds before its first record, if its writer has seen that many types. */
#define SONDE_TALLY_ROOM(types)                               \
    (sizeof(struct sonde_slot) + sizeof(struct sonde_tally) + \
     (SONDE_SAMPLES_ONLY ? 1 : (types)) * (SONDE_WORD + 1))

/* It goes by the slot's own end, because a flush may have taken the writer's limit meanwhile. */
SONDE_INLINE bool sonde_stack_fits(const struct sonde_writer *writer, const uint8_t *out,
                                   size_t size)
{
    return (size_t)(out - writer->payload) + size + sizeof(struct sonde_slot) +
               (SONDE_PROCESSES ? SONDE_PART_ROOM : 0) <=
           writer->slot_size;
}

SONDE_STEP uint8_t *sonde_put_difference(uint8_t *out, uintptr_t value, uintptr_t from)
{
    return sonde_put_word(out, sonde_zigzag(value - from));
}

/* The smallest core copies no registers but sp, fp and the link register. */
SONDE_INLINE const uint8_t *sonde_register_slots(void)
{
    return SONDE_SAMPLES_ONLY ? NULL : sonde_core.machine->register_slots;
}

/* The most that a copied part takes besides the bytes of the stack. */
SONDE_STEP size_t sonde_copy_overhead(void)
{
    const size_t each = SONDE_MAX_WORD_VARINT, rest = 8 + each;
    return sonde_register_slots() ? rest + SONDE_DWARF_REGISTERS * each : rest + 3 * each;
}

/* Each of these returns the byte after what it wrote, or NULL if there was no room. */

/* stack.c. The stack of the record that begins at the writer's cursor: a pc alone, or a copy. */
SONDE_INTERNAL uint8_t *sonde_put_unwalked_stack(uint8_t *out, struct sonde_writer *writer,
                                                 const struct sonde_registers *registers);
/* copy.c */
SONDE_INTERNAL uint8_t *sonde_put_copy(uint8_t *out, const struct sonde_writer *writer,
                                       const struct sonde_registers *registers);

#endif
