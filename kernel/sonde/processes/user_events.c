/* The hooks whose stacks start in user mode. */
#include "../recorder/sample.h"
#include "internal.h"

#if SONDE_PROCESSES

void sonde_record_user_fault(uintptr_t address, enum sonde_access access)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_PAGE_FAULT);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_PAGE_FAULT))
        SONDE_RECORD(out, writer, hook, SONDE_PAGE_FAULT, 2, 0, sonde_user_registers(hook))
            out = sonde_put_fault(out, writer, address, access);
    sonde_leave(hook);
}

void sonde_record_syscall(uintptr_t number)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_SYSCALL);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_SYSCALL))
        SONDE_RECORD(out, writer, hook, SONDE_SYSCALL, 1, 0, sonde_user_registers(hook))
            out = sonde_put_word(out, number);
    sonde_leave(hook);
}

void sonde_record_syscall_exit(intptr_t result)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_RECORD_SYSCALL_EXIT);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, sonde_mask_of(SONDE_RECORD_SYSCALL_EXIT))
        SONDE_RECORD(out, writer, hook, SONDE_RECORD_SYSCALL_EXIT, 1, 0, SONDE_NO_REGISTERS)
            out = sonde_put_difference(out, (uintptr_t)result, 0);
    sonde_leave(hook);
}

void sonde_sample_user_due(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t link, uint64_t *next)
{
    /* A copied stack needs all of the registers. */
    if (SONDE_RARELY(SONDE_LOAD(sonde_core.copies_stacks, RELAXED))) {
        *next = 0;
        return;
    }
    struct sonde_hook *hook = SONDE_ENTER(SONDE_SAMPLE);
    uint64_t deadline;
    if (hook) {
        struct sonde_registers *user = &hook->user;
        user->pc = pc;
        user->sp = sp;
        user->fp = fp;
        user->link = link;
        user->saved = NULL;
        user->is_user = true;
        deadline = sonde_take_due_samples(hook, user, true);
    } else {
        deadline = sonde_retry_time();
    }
    *next = deadline == SONDE_NEVER ? 0 : deadline;
}

#endif
