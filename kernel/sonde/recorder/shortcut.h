/*
 * The short path for frequent events. It serves the usual case: one recording wants the type, no
 * hook is interrupted, the thread is that of the writer's last record, and the chunk has room for
 * the worst. Each step ends by jumping to the next, so that none has much to keep in registers.
 */
#ifndef SONDE_SHORTCUT_H
#define SONDE_SHORTCUT_H

#include "visit.h"

#if SONDE_SHORTCUTS

/* Returns the writer, with interrupts masked; or NULL, and the hook must go the general way. */
SONDE_HOT struct sonde_writer *sonde_enter_shortcut(unsigned type)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_cpu *cpu = &sonde_core.cpus[sonde_this_cpu()];

    if (sonde_claim_level(cpu, 0)) {
        struct sonde_writer *writer = SONDE_LOAD(cpu->only_writer[type], SEQ_CST);
        if (!SONDE_RARELY(!writer ||
#if SONDE_TASKS
                          writer->ticket != sonde_this_task()->ticket ||
#endif
                          !sonde_has_room(writer, writer->cursor, writer->worst_room))) {
            if (!__builtin_constant_p(interrupts))
                writer->interrupts = interrupts;
            return writer;
        }
        SONDE_STORE(cpu->busy[0], 0, RELEASE);
    }
    sonde_port_restore_interrupts(interrupts);
    return NULL;
}

/* All of a record but its stack. It cannot fail from here on. */
SONDE_HOT uint8_t *sonde_begin_shortly(struct sonde_writer *writer, uint64_t now, unsigned type,
                                       bool has_stack, unsigned field_count, uint64_t first)
{
    uint8_t *out = sonde_put_head(writer->cursor, writer,
                                  type | (has_stack ? writer->stack_tag : 0), field_count, now);
    sonde_count(writer, type);
    return field_count ? sonde_put_first_field(out, writer, type, first) : out;
}

SONDE_HOT void sonde_end_shortly(uint8_t *end, struct sonde_writer *writer)
{
    const struct sonde_visit visit = {writer->cpu, NULL, 0, writer->ledger.times.last_event};
    uintptr_t interrupts = writer->interrupts;

    sonde_publish(writer, end);
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}

/* shortcut.c. These write the stack, if the recording has them, and end the record. */
SONDE_INTERNAL void sonde_end_with_kernel_stack(uint8_t *out, struct sonde_writer *writer,
                                                uintptr_t pc, uintptr_t source, uintptr_t fp);
SONDE_INTERNAL void sonde_end_with_user_stack(uint8_t *out, struct sonde_writer *writer,
                                              uintptr_t pc, uintptr_t source, uintptr_t fp);

SONDE_HOT void sonde_end_shortly_at(uint8_t *out, struct sonde_writer *writer,
                                    const struct sonde_registers *registers)
{
    if (SONDE_RARELY(!writer->stack_tag))
        sonde_end_shortly(out, writer);
#if SONDE_PROCESSES
    else if (registers->is_user)
        sonde_end_with_user_stack(out, writer, registers->pc, sonde_hint_source(registers),
                                  sonde_first_fp(registers, true));
#endif
    else
        sonde_end_with_kernel_stack(out, writer, registers->pc, sonde_hint_source(registers),
                                    sonde_first_fp(registers, false));
}

#endif
#endif
