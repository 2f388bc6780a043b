/* Writing a stack as what differs from the writer's last one. */
#ifndef SONDE_STACK_H
#define SONDE_STACK_H

#include "compare.h"

/* For all of a stack but its callers and copies, which make sure of their own room. */
#define SONDE_STACK_ROOM \
    (1 + SONDE_LAST_PARTS * (1 + (1 + SONDE_MAX_HINTS) * SONDE_MAX_WORD_VARINT))

/* What writing a part gives: its four bits, and the byte after it or NULL if there was no room. */
struct sonde_written {
    uint8_t *end;
    uintptr_t bits;
};

/* Within a record, by the chunk's own end: a flush may have taken the writer's limit meanwhile. */
SONDE_HOT bool sonde_stack_fits(const struct sonde_writer *writer, const uint8_t *out, size_t size)
{
    return (size_t)(out - writer->payload) + size + sizeof(struct sonde_slot) <=
           writer->recording->slot_size;
}

SONDE_HOT uint8_t *sonde_put_difference(uint8_t *out, uintptr_t value, uintptr_t from)
{
    return sonde_put_short_varint(out, sonde_zigzag(value - from));
}

/* The register that leads to hints: the link register, or on x86 sp. 0 if a frame is set up. */
SONDE_HOT uintptr_t sonde_hint_source(const struct sonde_registers *registers)
{
    return SONDE_HAS_LINK_REGISTER && registers->sp ? registers->link : registers->sp;
}

/* walk.c. `room` is how many callers the part may have. */
SONDE_INTERNAL struct sonde_written sonde_walk_kernel(uint8_t *out, struct sonde_writer *writer,
                                                      uintptr_t pc, uintptr_t hint_source,
                                                      uintptr_t fp, size_t room);
SONDE_INTERNAL struct sonde_written sonde_walk_user(uint8_t *out, struct sonde_writer *writer,
                                                    uintptr_t pc, uintptr_t hint_source,
                                                    uintptr_t fp, size_t room);

/* copy.c */
SONDE_INTERNAL struct sonde_written sonde_put_copy(uint8_t *out, const struct sonde_writer *writer,
                                                   const struct sonde_registers *registers);

#if SONDE_WALK
SONDE_HOT struct sonde_written sonde_put_pc(uint8_t *out, struct sonde_last_part *part,
                                            uintptr_t pc)
{
    struct sonde_written written = {out, SONDE_PART_WALKED};
    if (pc != part->pc) {
        written.end = sonde_put_difference(out, pc, part->pc);
        written.bits |= SONDE_PART_PC;
        part->pc = pc;
    }
    return written;
}

SONDE_HOT uintptr_t sonde_first_fp(const struct sonde_registers *registers, bool is_user)
{
    (void)is_user;
    return registers->sp ? sonde_skip_leaf_frame(registers->fp, is_user) : registers->fp;
}
#endif

/* How many callers each part may have. The kernel leaves one frame for the user's pc. */
SONDE_HOT size_t sonde_kernel_room(const struct sonde_writer *writer)
{
    return writer->depth - 1 - (SONDE_PROCESSES && writer->depth > 1);
}

SONDE_HOT size_t sonde_room_after_kernel(const struct sonde_writer *writer)
{
#if SONDE_WALK
    return writer->depth - 2 - writer->parts[0].count;
#else
    return writer->depth;
#endif
}

/* stack.c. Returns the byte after the stack, or NULL if there was no room. */
SONDE_INTERNAL uint8_t *sonde_put_stack(uint8_t *out, struct sonde_writer *writer,
                                        const struct sonde_registers *registers);

#endif
