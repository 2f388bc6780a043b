/* The frame-pointer walk. It is bounded by the depth limit, and trusts no word that it reads. */
#include "stack.h"

#if SONDE_WALK

struct sonde_walker {
    uintptr_t *next, *limit;
    uintptr_t fp;
    unsigned ending;
};

/* Adds return addresses until the chain ends, and says how it did. */
SONDE_HOT void sonde_follow_chain(struct sonde_walker *walker, struct sonde_window *window,
                                  bool is_user)
{
    const uintptr_t below = SONDE_RECORD_BELOW_FP * SONDE_WORD;
    uintptr_t *next = walker->next, fp = walker->fp, previous = 0;

    walker->ending = SONDE_WALK_BAD_POINTER;
    /* A caller's frame lies above its callee's, which rules out cycles. */
    while (fp > previous && fp % SONDE_WORD == 0) {
        uintptr_t offset = fp - below - window->start, caller_fp, caller;
        if (!SONDE_RARELY(offset >= window->reach)) {
            caller_fp = sonde_window_word(window, offset);
            caller = sonde_window_word(window, offset + SONDE_WORD);
        } else if (!sonde_read_word(window, fp - below, is_user, &caller_fp) ||
                   !sonde_read_word(window, fp - below + SONDE_WORD, is_user, &caller)) {
            break;
        }
        /* Zero ends a chain, and the highest words would read as interrupt markers. */
        if (SONDE_RARELY(caller + SONDE_INTERRUPT_MARKERS <= SONDE_INTERRUPT_MARKERS)) {
            walker->ending = caller ? SONDE_WALK_BAD_POINTER : 0;
            break;
        }
        if (SONDE_RARELY(next == walker->limit)) {
            walker->ending = SONDE_WALK_CUT;
            break;
        }
        *next++ = caller;
        previous = fp;
        fp = caller_fp;
    }
    if (!fp)
        walker->ending = 0;
    walker->next = next;
    walker->fp = fp;
}

#if SONDE_TRAP_FRAMES
/* If the chain ended at the trap frame of interrupted kernel code, steps into that code. */
static bool sonde_cross_trap(struct sonde_walker *walker)
{
    struct sonde_registers interrupted;
    struct sonde_window window = {0, 0, 0, NULL};
    uintptr_t *marker = walker->next;

    if (walker->ending != SONDE_WALK_BAD_POINTER || !sonde_port_trap(walker->fp, &interrupted))
        return false;
    walker->ending = 0;
    if (interrupted.is_user)
        return false;
    if (walker->limit - marker < 2 + SONDE_MAX_HINTS) {
        walker->ending = SONDE_WALK_CUT;
        return false;
    }
    unsigned mask = sonde_find_hints(&interrupted, NULL, &window, marker + 2);
    marker[0] = ~(uintptr_t)mask;
    marker[1] = interrupted.pc;
    for (walker->next += 2; mask; mask &= mask - 1)
        walker->next++;
    walker->fp = sonde_first_fp(&interrupted, NULL, &window);
    return true;
}
#endif

/* Walks into writer->walked. Returns whether it was one plain chain. */
SONDE_HOT bool sonde_walk(struct sonde_walker *walker, bool is_user)
{
    struct sonde_window window = {0, 0, 0, NULL};
    for (bool is_plain = true;; is_plain = false) {
        sonde_follow_chain(walker, &window, is_user);
#if SONDE_TRAP_FRAMES
        if (!is_user && sonde_cross_trap(walker))
            continue;
#endif
        return is_plain;
    }
}

uint8_t *sonde_put_callers(uint8_t *out, struct sonde_writer *writer, struct sonde_last_part *part,
                           uintptr_t fp, size_t room)
{
    const uintptr_t *walked = writer->walked;
    struct sonde_walker walker = {writer->walked, writer->walked + room, fp, 0};
    bool is_plain = sonde_walk(&walker, part != &writer->parts[SONDE_LAST_KERNEL]);

    part->last_fp = walker.fp;
    part->least_room = (size_t)(walker.next - walked);
    part->room_range = !is_plain ? 0 : walker.ending == SONDE_WALK_CUT ? 1 : SONDE_MAX_DEPTH;

    const uintptr_t *fresh = walker.next;
    uintptr_t *kept = part->end;
    while (fresh != walked && kept != part->callers && fresh[-1] == kept[-1])
        fresh--, kept--;
    size_t fresh_count = (size_t)(fresh - walked);
    if (!fresh_count && kept == part->callers && walker.ending == part->ending)
        return out;
    if (!sonde_has_room(writer, out, 4 + fresh_count * SONDE_MAX_WORD_VARINT + SONDE_STACK_ROOM))
        return NULL;

    out = sonde_put_varint(out, (size_t)(part->end - kept));
    out = sonde_put_varint(out, fresh_count << SONDE_WALK_FLAG_BITS | walker.ending);
    for (uintptr_t outer = kept != part->end ? *kept : part->pc; fresh != walked; outer = *kept) {
        *--kept = *--fresh;
        out = sonde_put_difference(out, *kept, outer);
    }
    part->callers = kept;
    part->ending = walker.ending;
    return out;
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

#endif

#if SONDE_PROCESSES
uint8_t *sonde_put_kernel_part(uint8_t *out, unsigned *bits, struct sonde_writer *writer,
                               const struct sonde_registers *registers, size_t *frames)
{
#if SONDE_WALK
    struct sonde_last_part *part = &writer->parts[SONDE_LAST_KERNEL];
    if (writer->hides_kernel) {
        *bits = SONDE_PART_WALKED;
        *frames -= *frames > 1;
        return sonde_put_pc(out, bits, part, SONDE_HIDDEN_ADDRESS);
    }
    out = sonde_put_walk(out, bits, writer, registers, NULL, *frames > 1 ? *frames - 2 : 0);
    *frames -= 1 + (size_t)(part->end - part->callers);
    return out;
#else
    *bits = 0;
    return writer->hides_kernel ? out : sonde_put_part(out, bits, writer, registers, NULL, *frames);
#endif
}
#endif
