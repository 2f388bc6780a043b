/* Where the return address may be in a function that has set up no frame. The host decides. */
#include "stack.h"
#include "window.h"

#if SONDE_WALK

bool sonde_peek_word(uintptr_t address, bool is_user, uintptr_t *word)
{
    struct sonde_window window = sonde_window_at(address, is_user);
    if (address % SONDE_WORD || window.size < SONDE_WORD)
        return false;
    *word = sonde_word_at(window.alias, address);
    return true;
}

struct sonde_code {
    uintptr_t start, size; /* a size of 0: not known */
};

SONDE_HOT struct sonde_code sonde_code_of(bool is_user)
{
    const uintptr_t *start = &sonde_core.code_start, *size = &sonde_core.code_size;
#if SONDE_PROCESSES
    if (is_user) {
        const struct sonde_process *process = sonde_port_task(sonde_this_cpu())->process;
        start = &process->code_start;
        size = &process->code_size;
    }
#endif
    (void)is_user;
    struct sonde_code code = {SONDE_LOAD(*start, RELAXED), SONDE_LOAD(*size, RELAXED)};
    return code;
}

/* On x86 the return address lies under up to five saved registers, below the frame pointer. */
unsigned sonde_find_hints(uintptr_t source, uintptr_t fp, bool is_user, uintptr_t alias,
                          size_t readable, uintptr_t *hints)
{
    if (!source || (!SONDE_HAS_LINK_REGISTER && source % SONDE_WORD))
        return 0;
    if (SONDE_HAS_LINK_REGISTER) {
        *hints = source;
        return SONDE_HINT_LINK;
    }

    const size_t most = SONDE_HINT_SLOTS * SONDE_WORD;
    size_t size = fp - source < most ? (fp - source) / SONDE_WORD * SONDE_WORD : most;
    struct sonde_code code = sonde_code_of(is_user);
    uintptr_t words[SONDE_HINT_SLOTS];
    unsigned mask = 0;

    if (SONDE_RARELY(readable < size)) {
        for (readable = 0; readable < size; readable += SONDE_WORD)
            if (!sonde_peek_word(source + readable, is_user, &words[readable / SONDE_WORD]))
                size = readable;
        alias = (uintptr_t)words - source;
    }
#pragma GCC unroll 6
    for (size_t slot = 0; slot < SONDE_HINT_SLOTS; slot++) {
        if (slot * SONDE_WORD == size)
            break;
        uintptr_t word = sonde_word_at(alias, source + slot * SONDE_WORD);
        /* Where the code is not known, any word could be in it. */
        if (word - code.start <= code.size - 1) {
            *hints++ = word;
            mask |= 1u << slot;
        }
    }
    return mask;
}

uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, unsigned mask,
                         const uintptr_t *hints)
{
    uintptr_t differences = mask ^ part->hint_mask;
    size_t count = 0;

    for (unsigned left = mask; left; left &= left - 1, count++) {
        differences |= hints[count] ^ part->hints[count];
        part->hints[count] = hints[count];
    }
    if (!differences)
        return out;
    part->hint_mask = mask;
    *out++ = (uint8_t)mask;
    for (size_t i = 0; i < count; i++)
        out = sonde_put_difference(out, hints[i], part->pc);
    return out;
}

#if SONDE_RECORD_BELOW_FP
/* GCC's riscv leaves save the frame pointer alone, where the return address should be. */
uintptr_t sonde_skip_leaf_frame(uintptr_t fp, bool is_user)
{
    const uintptr_t largest_frame = (uintptr_t)8 << 20;
    struct sonde_code code = sonde_code_of(is_user);
    uintptr_t word;

    bool is_fp = sonde_peek_word(fp - SONDE_WORD, is_user, &word) && word % SONDE_WORD == 0 &&
                 word - fp - 1 < largest_frame && word - code.start >= code.size;
    return is_fp ? word : fp;
}
#endif

#endif
