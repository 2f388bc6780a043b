/* The short path's last step. */
#include "shortcut.h"

#if SONDE_SHORTCUTS

#if SONDE_PROCESSES
/* `first` is the stack's first byte. */
static SONDE_NOT_INLINED void sonde_end_with_walk(uint8_t *out, struct sonde_writer *writer,
                                                  uintptr_t pc, uintptr_t source, uintptr_t fp,
                                                  uint8_t *first)
{
    size_t room = *first ? sonde_room_after_kernel(writer) : writer->depth - 1;
    struct sonde_written written = sonde_walk_user(out, writer, pc, source, fp, room);
    *first |= (uint8_t)(written.bits << SONDE_USER_PART_SHIFT);
    sonde_end_shortly(written.end, writer);
}

SONDE_HOT void sonde_end_with_user_part(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                        uintptr_t source, uintptr_t fp, uint8_t *first, size_t room,
                                        unsigned kernel_bits)
{
    struct sonde_last_part *part = &writer->parts[1];

    if (SONDE_RARELY(!sonde_part_stands(part, pc, source, fp, room))) {
        *first = (uint8_t)kernel_bits;
        sonde_end_with_walk(out, writer, pc, source, fp, first);
        return;
    }
    struct sonde_written written = sonde_put_pc(out, part, pc);
    *first = (uint8_t)(kernel_bits | written.bits << SONDE_USER_PART_SHIFT);
    sonde_end_shortly(written.end, writer);
}

void sonde_end_with_user_stack(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                               uintptr_t source, uintptr_t fp)
{
    /* With no kernel part, the last callers are sure to fit. */
    sonde_end_with_user_part(out + 1, writer, pc, source, fp, out, SIZE_MAX, 0);
}
#endif

void sonde_end_with_kernel_stack(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                 uintptr_t source, uintptr_t fp)
{
    struct sonde_written kernel =
        sonde_walk_kernel(out + 1, writer, pc, source, fp, sonde_kernel_room(writer));
#if SONDE_PROCESSES
    struct sonde_registers user;
    if (writer->depth > 1 && sonde_port_user_registers(&user)) {
        sonde_end_with_user_part(kernel.end, writer, user.pc, sonde_hint_source(&user),
                                 sonde_first_fp(&user, true), out, sonde_room_after_kernel(writer),
                                 (unsigned)kernel.bits);
        return;
    }
#endif
    *out = (uint8_t)kernel.bits;
    sonde_end_shortly(kernel.end, writer);
}

#endif
