/* Reads the frames whose layout is fixed: by x86 and Cortex-M for traps, and by Linux for signals.
 */
#include "unwind/traps.h"

/* In what an x86 CPU pushes, the segment and the flags have bits that are always so. */
static bool is_pushed_frame(uint64_t selector, uint64_t flags)
{
    const uint64_t fixed_flags = ~(uint64_t)0x3f7fd5, flags_always_set = 2;
    unsigned ring = selector & 3;
    return (flags & fixed_flags) == flags_always_set && (uint16_t)selector >= 8 &&
           (uint16_t)selector < 256 && (ring == 0 || ring == 3);
}

enum sonde_crossing sonde_cross_pushed_frame(const struct sonde_address_space *space,
                                             struct sonde_machine_state *state, uint64_t address,
                                             unsigned words)
{
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t word = cpu->word_size, pc, selector, flags, top;
    struct sonde_place place;
    for (; words > 0 && sonde_state_load(state, address + 2 * word, word, &flags);
         words--, address += word) {
        if (!sonde_state_load(state, address, word, &pc) ||
            !sonde_state_load(state, address + word, word, &selector) ||
            !is_pushed_frame(selector, flags))
            continue;
        if (selector & 3)
            return SONDE_CROSSES_TO_USER;
        top = address + 3 * word;
        if ((pc && !space->locate(space->context, pc, &place)) ||
            (word == 8 && !sonde_state_load(state, top, word, &top)))
            continue;
        state->pc = pc;
        state->valid &= (uint64_t)1 << cpu->frame_pointer;
        sonde_state_set(state, cpu->stack_pointer, top, true);
        return SONDE_CROSSES;
    }
    return SONDE_IS_NO_TRAP;
}

/* What a Cortex-M handler finds in its link register, and what the CPU stacked before it ran. */
enum {
    EXCEPTION_USES_PROCESS_STACK = 1 << 2,
    EXCEPTION_HAS_NO_FLOATS = 1 << 4,
    PROCESS_STACK_POINTER = SONDE_FIRST_SPECIAL,
    STACKED_LINK = 5 * 4,
    STACKED_PC = 6 * 4,
    STACKED_STATUS = 7 * 4,
    STACKED_SIZE = 8 * 4,
    STACKED_FLOATS_SIZE = 18 * 4,
    STATUS_STACK_WAS_PADDED = 1 << 9
};

/* At reset the link register is all ones. */
bool sonde_is_exception_return(const struct sonde_cpu *cpu, uint64_t address)
{
    return cpu && cpu->has_exception_returns && address >= 0xffffff00 && address < 0xfffffffe;
}

enum sonde_crossing sonde_cross_exception(struct sonde_machine_state *state)
{
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t kind = state->pc, frame, link, status;
    bool changes_stack = kind & EXCEPTION_USES_PROCESS_STACK;
    if (!sonde_state_register(state, changes_stack ? PROCESS_STACK_POINTER : cpu->stack_pointer,
                              &frame))
        return SONDE_CANNOT_CROSS;
    if (changes_stack) {
        sonde_state_set(state, PROCESS_STACK_POINTER, 0, false);
        state->stack_start = frame;
    }
    if (!sonde_state_load(state, frame + STACKED_LINK, 4, &link) ||
        !sonde_state_load(state, frame + STACKED_PC, 4, &state->pc) ||
        !sonde_state_load(state, frame + STACKED_STATUS, 4, &status))
        return SONDE_CANNOT_CROSS;
    frame += STACKED_SIZE + (kind & EXCEPTION_HAS_NO_FLOATS ? 0 : STACKED_FLOATS_SIZE) +
             (status & STATUS_STACK_WAS_PADDED ? 4 : 0);
    sonde_state_set(state, cpu->stack_pointer, frame, true);
    sonde_state_set(state, cpu->return_register, link, true);
    return SONDE_CROSSES;
}

enum sonde_crossing sonde_cross_signal(struct sonde_machine_state *state)
{
    const struct sonde_cpu *cpu = state->cpu;
    const struct sonde_signal_layout *layout = cpu->signal_layout;
    uint64_t word = cpu->word_size, context, value = 0;
    if (!layout || !sonde_state_register(state, cpu->stack_pointer, &context))
        return SONDE_CANNOT_CROSS;
    context += layout->offset;
    for (unsigned i = 0; i < cpu->register_count; i++) {
        bool is_known = sonde_state_load(
            state, context + (layout->slots ? layout->slots[i] : i) * word, word, &value);
        sonde_state_set(state, i, value, is_known);
    }
    return sonde_state_load(state, context + layout->pc_slot * word, word, &state->pc)
               ? SONDE_CROSSES
               : SONDE_CANNOT_CROSS;
}
