/* A whole stack: its kernel part, its user part, and how the depth is shared between them. */
#include "stack.h"

SONDE_HOT struct sonde_written sonde_put_part(uint8_t *out, struct sonde_writer *writer,
                                              const struct sonde_registers *registers, bool is_user,
                                              size_t room)
{
    (void)is_user, (void)room;
#if SONDE_COPY
    /* A kernel that hosts processes is built with frame pointers, where its CPU has them. */
    if (!SONDE_WALK || (is_user == SONDE_PROCESSES && SONDE_RARELY(writer->copy_size)))
        return sonde_put_copy(out, writer, registers);
#endif
#if SONDE_WALK
    uintptr_t pc = registers->pc, source = sonde_hint_source(registers);
    uintptr_t fp = sonde_first_fp(registers, is_user);
    struct sonde_last_part *part = &writer->parts[is_user];

    if (SONDE_SHORTCUTS && is_user && sonde_starts_alike(part, source, fp, room) &&
        sonde_part_stands(part, sonde_slots_to_compare(part, pc)))
        return sonde_put_pc(out, part, pc);
#if SONDE_PROCESSES
    if (is_user)
        return sonde_walk_user(out, writer, pc, source, fp, room);
#endif
    return sonde_walk_kernel(out, writer, pc, source, fp, room);
#endif
}

uint8_t *sonde_put_stack(uint8_t *out, struct sonde_writer *writer,
                         const struct sonde_registers *registers)
{
    struct sonde_written written = {out + 1, 0};
    bool has_kernel_part = !SONDE_PROCESSES || !registers->is_user;

    if (has_kernel_part && (SONDE_WALK || !writer->hides_kernel))
        written = sonde_put_part(written.end, writer, registers, false, sonde_kernel_room(writer));
    *out = (uint8_t)written.bits;
#if SONDE_PROCESSES
    struct sonde_registers user;
    if (!has_kernel_part)
        sonde_copy_registers(&user, registers);
    else if (!written.end || writer->depth == 1 || !sonde_port_user_registers(&user))
        return written.end;
    size_t room = has_kernel_part ? sonde_room_after_kernel(writer) : writer->depth - 1;
    written = sonde_put_part(written.end, writer, &user, true, room);
    *out |= (uint8_t)(written.bits << SONDE_USER_PART_SHIFT);
#endif
    return written.end;
}
