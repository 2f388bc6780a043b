/* Where the return address may be in a function that has set up no frame. The host decides. */
#ifndef SONDE_HINTS_H
#define SONDE_HINTS_H

#include "window.h"

#if SONDE_WALK

struct sonde_code {
    uintptr_t start, size; /* a size of 0: not known */
};

SONDE_INLINE struct sonde_code sonde_code_of(bool is_user)
{
    const uintptr_t *start = &sonde_core.code_start, *size = &sonde_core.code_size;
#if SONDE_PROCESSES
    if (is_user) {
        const struct sonde_process *process = sonde_port_current_task()->process;
        start = &process->code_start;
        size = &process->code_size;
    }
#endif
    (void)is_user;
    struct sonde_code code = {SONDE_LOAD(*start, RELAXED), SONDE_LOAD(*size, RELAXED)};
    return code;
}

/* On x86 the return address lies under up to five saved registers, below the frame pointer. */
SONDE_INLINE bool sonde_may_have_hints(const struct sonde_registers *registers)
{
    return registers->sp && (SONDE_HAS_LINK_REGISTER || registers->sp != registers->fp);
}

struct sonde_found_hints {
    unsigned mask;
    uintptr_t changes;          /* not 0 if they differ from those that they have replaced */
    struct sonde_window window; /* at the frame pointer, if they were read from the same */
};

/* Stores the hints that the registers lead to, one after the other. */
SONDE_INLINE struct sonde_found_hints sonde_find_hints(const struct sonde_registers *registers,
                                                       bool is_user, uintptr_t *hints)
{
    struct sonde_found_hints found = {0, 0, {0, 0}};
    uintptr_t sp = registers->sp, below_fp = registers->fp - sp;

    if (SONDE_HAS_LINK_REGISTER) {
        if (sp && registers->link) {
            found.mask = SONDE_HINT_LINK;
            found.changes = *hints ^ registers->link;
            *hints = registers->link;
        }
        return found;
    }
    if (!sp || sp % SONDE_WORD || below_fp < SONDE_WORD)
        return found;

    size_t left =
        below_fp / SONDE_WORD < SONDE_HINT_SLOTS ? below_fp / SONDE_WORD : (size_t)SONDE_HINT_SLOTS;
    struct sonde_window window = sonde_window_at(sp, is_user);
    struct sonde_code code = sonde_code_of(is_user);
    uintptr_t gathered[SONDE_HINT_SLOTS];
    const uintptr_t *word = (const uintptr_t *)(window.alias + sp);

    if (SONDE_RARELY(window.size < left * SONDE_WORD)) {
        size_t count = 0;
        while (count < left && sonde_peek_word(sp + count * SONDE_WORD, is_user, &gathered[count]))
            count++;
        word = gathered;
        left = count;
    }
    found.window = sonde_slide_window(window, below_fp);
#pragma GCC unroll 6
    for (size_t slot = 0; slot < SONDE_HINT_SLOTS; slot++) {
        if (slot == left)
            break;
        /* Where the code is not known, any word could be in it. */
        uintptr_t hint = word[slot];
        if (hint - code.start <= code.size - 1 && hint) {
            found.mask |= 1u << slot;
            found.changes |= *hints ^ hint;
            *hints++ = hint;
        }
    }
    return found;
}

#if SONDE_RECORD_BELOW_FP
/* GCC's riscv leaves save the frame pointer alone, where the return address should be. */
SONDE_STEP uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user)
{
    const uintptr_t largest_frame = (uintptr_t)8 << 20;
    uintptr_t word;

    if (!sonde_peek_word(fp - SONDE_WORD, is_user, &word))
        return fp;
    struct sonde_code code = sonde_code_of(is_user);
    bool is_fp =
        word % SONDE_WORD == 0 && word - fp - 1 < largest_frame && word - code.start >= code.size;
    return is_fp ? word : fp;
}
#else
#define sonde_skip_leaf_frame(fp, is_user) (fp)
#endif

#endif
#endif
