/* The stacks that are not walked: a pc alone, and a copy for the host to unwind. */
#include "compare.h"

static uint8_t *sonde_put_lone_pc(uint8_t *out, struct sonde_writer *writer,
                                  const struct sonde_registers *registers)
{
    bool is_user = SONDE_PROCESSES && registers->is_user;
    struct sonde_last_part *part = &writer->parts[is_user];
    uintptr_t pc = registers->pc, last = part->lone_pc;

#if defined(__arm__) && !SONDE_SAMPLES_ONLY
    if (registers == &writer->hook->caller)
        pc = registers->link;
#endif
    if (!is_user && sonde_hides_kernel(writer->recording))
        pc = SONDE_HIDDEN_ADDRESS;
    part->lone_pc = pc;
    *out = is_user ? SONDE_PART_ALONE << SONDE_USER_PART_SHIFT : SONDE_PART_ALONE;
    return sonde_put_difference(out + 1, pc, last);
}

#if SONDE_COPY
static SONDE_NOT_INLINED uint8_t *sonde_put_copied_stack(uint8_t *first,
                                                         struct sonde_writer *writer,
                                                         const struct sonde_registers *registers)
{
    uint8_t *out = first + 1;

    *first = 0;
    if (!SONDE_PROCESSES || !registers->is_user) {
#if SONDE_WALK && SONDE_PROCESSES
        /* A kernel that hosts processes is built with frame pointers, where its CPU has them. */
        out = sonde_walk_kernel(first, writer, registers, false);
#else
        if (!sonde_hides_kernel(writer->recording)) {
            *first = SONDE_PART_COPIED;
            out = sonde_put_copy(out, writer, registers);
        }
#endif
#if SONDE_PROCESSES
        if (!out || !writer->most_callers || !sonde_port_user_registers(&writer->hook->user))
            return out;
        registers = &writer->hook->user;
#else
        return out;
#endif
    }
    *first |= SONDE_PART_COPIED << SONDE_USER_PART_SHIFT;
    return sonde_put_copy(out, writer, registers);
}
#endif

SONDE_NOT_INLINED uint8_t *sonde_put_unwalked_stack(uint8_t *out, struct sonde_writer *writer,
                                                    const struct sonde_registers *registers)
{
#if SONDE_COPY
    if (!(writer->recording->options.caller_only_mask >> (*writer->cursor & 31) & 1))
        return sonde_put_copied_stack(out, writer, registers);
#endif
    return sonde_put_lone_pc(out, writer, registers);
}
