/* Stands between an example's port and the core, and breaks the port as a word in RAM says. */
#include "sonde.h"

enum fault {
    NONE,
    STILL_CLOCK,
    BACKWARD_CLOCK,
    PEEK_REFUSES,
    PEEK_IS_OFF_BY_A_WORD,
    PEEK_GIVES_NO_SIZE,
    PEEK_ACCEPTS_ALL,
    MASK_DOES_NOTHING,
    RESTORE_DOES_NOTHING,
    RESTORE_ALWAYS_UNMASKS,
    NO_SAMPLES,
    SAMPLES_LACK_THE_FRAME_POINTER,
    PC_IS_ANOTHER_WORD,
    SP_IS_THE_HANDLERS,
    SAMPLES_SEEM_THE_USERS
};

#define FAULT (*(const volatile uint32_t *)FAULT_ADDRESS)
#define WRAPS(name) __typeof__(name) __real_##name, __wrap_##name /* NOLINT */

WRAPS(sonde_port_clock);
WRAPS(sonde_port_peek);
WRAPS(sonde_port_mask_interrupts);
WRAPS(sonde_port_restore_interrupts);
WRAPS(sonde_sample);

static bool is_sampling;

uint64_t __wrap_sonde_port_clock(void)
{
    if (FAULT == STILL_CLOCK)
        return 1;
    return FAULT == BACKWARD_CLOCK ? ~__real_sonde_port_clock() : __real_sonde_port_clock();
}

const void *__wrap_sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    const uintptr_t *words = __real_sonde_port_peek(address, is_user, size);

    if (FAULT == PEEK_GIVES_NO_SIZE)
        *size = 0;
    if (FAULT == PEEK_ACCEPTS_ALL)
        return (const void *)address;
    return !words || FAULT == PEEK_REFUSES ? NULL : words + (FAULT == PEEK_IS_OFF_BY_A_WORD);
}

uintptr_t __wrap_sonde_port_mask_interrupts(void)
{
    uintptr_t state = __real_sonde_port_mask_interrupts();
    if (FAULT == MASK_DOES_NOTHING)
        __real_sonde_port_restore_interrupts(state);
    return state;
}

void __wrap_sonde_port_restore_interrupts(uintptr_t state)
{
    /* Only within the self-check, or the kernel would not get that far. */
    enum fault fault = sonde_active && !is_sampling ? FAULT : NONE;
    if (fault != RESTORE_DOES_NOTHING)
        __real_sonde_port_restore_interrupts(fault == RESTORE_ALWAYS_UNMASKS ? UNMASKED : state);
}

void __wrap_sonde_sample(const struct sonde_registers *interrupted)
{
    struct sonde_registers registers = {
        interrupted->pc, interrupted->sp, interrupted->fp, interrupted->link, NULL, false};

    if (FAULT == SAMPLES_LACK_THE_FRAME_POINTER)
        registers.fp = 0;
    if (FAULT == PC_IS_ANOTHER_WORD)
        registers.pc = registers.fp;
    if (FAULT == SP_IS_THE_HANDLERS)
        registers.sp -= 3 * sizeof(uintptr_t);
    registers.is_user = FAULT == SAMPLES_SEEM_THE_USERS;
    is_sampling = true;
    if (FAULT != NO_SAMPLES)
        __real_sonde_sample(&registers);
    is_sampling = false;
}
