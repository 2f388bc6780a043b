/* Writing a stack as what differs from the writer's last one. */
#ifndef SONDE_STACK_H
#define SONDE_STACK_H

#include "internal.h"

#define SONDE_MAX_HINTS (SONDE_HAS_LINK_REGISTER ? 1 : SONDE_HINT_SLOTS)
/* For all of a stack but its callers and copies, which make sure of their own room. */
#define SONDE_STACK_ROOM \
    (1 + SONDE_LAST_PARTS * (1 + (1 + SONDE_MAX_HINTS) * SONDE_MAX_WORD_VARINT))

/* What writing a part gives: its four bits, and the byte after it or NULL if there was no room. */
struct sonde_written {
    uint8_t *end;
    uintptr_t bits;
};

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

SONDE_HOT struct sonde_written sonde_put_part(uint8_t *out, struct sonde_writer *writer,
                                              const struct sonde_registers *registers, bool is_user,
                                              size_t room, bool may_copy)
{
    (void)is_user, (void)room, (void)may_copy;
#if SONDE_COPY
    /* A kernel that hosts processes is built with frame pointers, where its CPU has them. */
    if (!SONDE_WALK || (may_copy && writer->copy_size && is_user == SONDE_PROCESSES))
        return sonde_put_copy(out, writer, registers);
#endif
#if SONDE_WALK && SONDE_PROCESSES
    if (is_user)
        return sonde_walk_user(out, writer, registers->pc, sonde_hint_source(registers),
                               registers->fp, room);
#endif
#if SONDE_WALK
    return sonde_walk_kernel(out, writer, registers->pc, sonde_hint_source(registers),
                             registers->fp, room);
#endif
}

/* Returns the byte after it, or NULL if there was no room. Without `may_copy` it is walked. */
SONDE_HOT uint8_t *sonde_put_stack(uint8_t *out, struct sonde_writer *writer,
                                   const struct sonde_registers *registers, bool may_copy)
{
    struct sonde_written kernel = {out + 1, 0}, user;
    size_t room = writer->depth - 1;

    if (SONDE_PROCESSES && registers->is_user) {
        user = sonde_put_part(out + 1, writer, registers, true, room, may_copy);
        *out = (uint8_t)(user.bits << SONDE_USER_PART_SHIFT);
        return user.end;
    }
    /* The kernel leaves one frame for the user's pc. */
    if (SONDE_WALK || !writer->hides_kernel)
        kernel = sonde_put_part(out + 1, writer, registers, false, room - (SONDE_PROCESSES && room),
                                may_copy);
    *out = (uint8_t)kernel.bits;
#if SONDE_PROCESSES
    struct sonde_registers outer;
    if (!kernel.end || !room || !sonde_port_user_registers(&outer))
        return kernel.end;
#if SONDE_WALK
    room -= 1 + (size_t)(writer->parts[0].end - writer->parts[0].callers);
#endif
    user = sonde_put_part(kernel.end, writer, &outer, true, room, may_copy);
    *out |= (uint8_t)(user.bits << SONDE_USER_PART_SHIFT);
    return user.end;
#else
    return kernel.end;
#endif
}

#endif
