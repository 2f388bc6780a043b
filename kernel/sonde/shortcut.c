/* The short path's last step. */
#include "shortcut.h"

#if SONDE_SHORTCUTS

void sonde_end_with_stack(uint8_t *out, struct sonde_writer *writer,
                          const struct sonde_registers *registers)
{
    sonde_end_shortly(sonde_put_stack(out, writer, registers), writer);
}

#if SONDE_PROCESSES
static SONDE_NOT_INLINED void sonde_end_with_walk(uint8_t *out, struct sonde_writer *writer,
                                                  uintptr_t pc, uintptr_t source, uintptr_t fp)
{
    struct sonde_written written =
        sonde_walk_user(out + 1, writer, pc, source, fp, writer->depth - 1);
    *out = (uint8_t)(written.bits << SONDE_USER_PART_SHIFT);
    sonde_end_shortly(written.end, writer);
}

void sonde_end_with_user_stack(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                               uintptr_t source, uintptr_t fp)
{
    struct sonde_last_part *part = &writer->parts[1];

    /* With no kernel part, the last callers are sure to fit. */
    if (SONDE_RARELY(!sonde_part_stands(part, pc, source, fp, SIZE_MAX, true))) {
        sonde_end_with_walk(out, writer, pc, source, fp);
        return;
    }
    struct sonde_written written = sonde_put_pc(out + 1, part, pc);
    *out = (uint8_t)(written.bits << SONDE_USER_PART_SHIFT);
    sonde_end_shortly(written.end, writer);
}
#endif

#endif
