/*
 * The frame-pointer walk. It is bounded by the depth limit, and trusts no word that it reads.
 *
 * A stack that is not the writer's last one again is walked whole, and only its new callers are
 * written.
 */
#include "compare.h"

#if SONDE_WALK

/* A walk's result: its frames end at `end`, where end->fp is the frame pointer that followed. */
struct sonde_walk {
    struct sonde_call_frame *end;
    uintptr_t ending;
};

/*
 * Adds frames from `fp` on until the chain ends, or until they pass `limit`. The window is that of
 * the first frame record, or has a size of 0.
 */
SONDE_INLINE struct sonde_walk sonde_follow_chain(struct sonde_call_frame *frame,
                                                  struct sonde_call_frame *limit, uintptr_t fp,
                                                  struct sonde_window window, bool is_user)
{
    uintptr_t callee_fp = 0, stray;

    /* A caller's frame lies above its callee's, which rules out cycles. */
    while ((stray = fp) > callee_fp && fp % SONDE_WORD == 0 && frame <= limit) {
        if (!window.size)
            window = sonde_window_at(fp - SONDE_FRAME_OFFSET, is_user);
        uintptr_t alias = window.alias - SONDE_FRAME_OFFSET;
        uintptr_t last_fp = fp + window.size - SONDE_FRAME_SIZE;

        /* A frame record that straddles two windows is gathered in the place that it will take. */
        if (SONDE_RARELY(window.size < SONDE_FRAME_SIZE)) {
            if (window.size < SONDE_WORD)
                break;
            frame->fp = sonde_word_at(alias, fp);
            if (!sonde_peek_word(fp - SONDE_FRAME_OFFSET + SONDE_WORD, is_user, &frame->caller))
                break;
            alias = (uintptr_t)frame - fp;
            last_fp = fp;
        }
        window.size = 0;

        /* Zero ends a chain. Among the kernel's callers, the highest words would read as markers.
         */
        uintptr_t markers = is_user ? 0 : SONDE_INTERRUPT_MARKERS;
        do {
#pragma GCC unroll 4
            for (int step = 0; step < SONDE_WALK_STRIDE; step++) {
                uintptr_t caller = sonde_word_at(alias + SONDE_WORD, fp);
                if (SONDE_RARELY(caller + markers <= markers)) {
                    stray = caller;
                    goto ended;
                }
                callee_fp = fp;
                fp = sonde_word_at(alias, fp);
                if (is_user)
                    frame->fp = callee_fp;
                frame++->caller = caller;
                if (SONDE_RARELY(fp <= callee_fp || fp > last_fp || fp % SONDE_WORD))
                    goto next_window;
            }
        } while (frame <= limit);
    next_window:;
    }
ended:;
    struct sonde_walk walk = {limit, SONDE_WALK_CUT};
    if (frame <= limit) {
        frame->fp = fp;
        walk.end = frame;
        walk.ending = stray ? SONDE_WALK_BAD_POINTER : 0;
    }
    return walk;
}

/* Writes a part's hints and sets their bit in the stack's `first` byte, unless they repeat. */
SONDE_INLINE uint8_t *sonde_put_hints(uint8_t *out, struct sonde_last_part *part, uint8_t *first,
                                      struct sonde_found_hints found, bool is_user)
{
    const uintptr_t *hint = part->hints;
    uintptr_t pc = part->pc;

    if (!found.changes && found.mask == part->hint_mask)
        return out;
    *first |= is_user ? SONDE_PART_HINTS << SONDE_USER_PART_SHIFT : SONDE_PART_HINTS;
    *out++ = (uint8_t)(part->hint_mask = found.mask);
    for (unsigned mask = found.mask; mask; mask &= mask - 1)
        out = sonde_put_difference(out, *hint++, pc);
    return out;
}

/* The bytes that the new callers take, from `fresh` inwards. */
SONDE_INLINE size_t sonde_size_of_callers(const struct sonde_call_frame *fresh, size_t count,
                                          uintptr_t outer)
{
    size_t size = count;
    for (; count; count--, outer = fresh->caller)
        for (uintptr_t rest = sonde_zigzag((--fresh)->caller - outer); rest >>= 7;)
            size++;
    return size;
}

/* Writes how the walk differs from the part's last one, and makes it the last. */
SONDE_INLINE uint8_t *sonde_put_callers(uint8_t *out, struct sonde_writer *writer, uint8_t *first,
                                        struct sonde_walk walk, bool is_user)
{
    struct sonde_last_part *part = &writer->parts[is_user];
    struct sonde_call_frame *innermost = writer->spare_frames, *fresh = walk.end;
    struct sonde_call_frame *last_innermost = part->frames, *old = last_innermost + part->count;
    size_t count = (size_t)(fresh - innermost), last_count = part->count;
    size_t shared = count < last_count ? count : last_count;
    bool ends_alike = part->ending == walk.ending;

    part->frames = innermost;
    writer->spare_frames = last_innermost;
    part->count = count;
    part->ending = (unsigned)walk.ending;
    for (const struct sonde_call_frame *stop = fresh - shared;
         fresh != stop && fresh[-1].caller == old[-1].caller;)
        fresh--, old--;
    if (fresh == innermost && old == last_innermost && ends_alike)
        return out;

    count = (size_t)(fresh - innermost);
    uintptr_t outer = fresh != walk.end ? fresh->caller : part->pc;
    /* Near a chunk's end it pays to measure, since a stack that does not fit is walked again. */
    if (SONDE_RARELY(!sonde_stack_fits(writer, out, 4 + count * SONDE_MAX_WORD_VARINT)) &&
        !sonde_stack_fits(writer, out, 5 + sonde_size_of_callers(fresh, count, outer)))
        return NULL;
    *first |= is_user ? SONDE_PART_CALLERS << SONDE_USER_PART_SHIFT : SONDE_PART_CALLERS;
    out = sonde_put_word(out, (size_t)(walk.end - fresh));
    out = sonde_put_word(out, count << SONDE_WALK_FLAG_BITS | walk.ending);
    if (fresh != innermost) {
        do {
            uintptr_t caller = (--fresh)->caller;
            out = sonde_put_word(out, sonde_zigzag(caller - outer));
            outer = caller;
        } while (fresh != innermost);
    }
    return out;
}

#if SONDE_TRAP_FRAMES
/*
 * Goes on through the trap frame of interrupted kernel code: a marker, that code's pc and hints,
 * and then its callers, for as many trap frames as there are.
 */
static SONDE_NOT_INLINED struct sonde_walk sonde_cross_traps(struct sonde_walk walk,
                                                             struct sonde_call_frame *limit,
                                                             struct sonde_registers *interrupted)
{
    while (walk.ending == SONDE_WALK_BAD_POINTER && sonde_port_trap(walk.end->fp, interrupted)) {
        struct sonde_call_frame *frame = walk.end;
        walk.ending = interrupted->is_user ? 0 : SONDE_WALK_CUT;
        if (interrupted->is_user || limit - frame < 2 + SONDE_MAX_HINTS)
            break;

        /* The hints wait in the spare room beyond the limit. */
        uintptr_t *hints = (uintptr_t *)limit;
        struct sonde_found_hints found = sonde_find_hints(interrupted, false, hints);
        unsigned mask = found.mask;
        frame++->caller = ~(uintptr_t)mask;
        frame++->caller = interrupted->pc;
        for (; mask; mask &= mask - 1)
            frame++->caller = *hints++;
        walk = sonde_follow_chain(frame, limit, sonde_skip_leaf_frame(interrupted->fp, false),
                                  found.window, false);
    }
    return walk;
}
#endif

/* Whether a chain that has come to `fp` has ended as a whole kernel stack does. */
SONDE_INLINE bool sonde_is_end_of_kernel(uintptr_t fp)
{
#if SONDE_TRAP_FRAMES
    struct sonde_registers interrupted;
    if (fp && sonde_port_trap(fp, &interrupted))
        return interrupted.is_user;
#endif
    return !fp;
}

/* Each thread has its own kernel stack, so only the callers can be compared, not their frames. */
SONDE_INLINE bool sonde_kernel_callers_repeat(const struct sonde_last_part *part, uintptr_t fp)
{
    struct sonde_window window = sonde_window_at(fp - SONDE_FRAME_OFFSET, false);
    uintptr_t alias = window.alias - SONDE_FRAME_OFFSET, lowest = fp;
    const struct sonde_call_frame *frame = part->frames;

    if (window.size < SONDE_FRAME_SIZE)
        return false;
    for (size_t left = part->count; left; left--) {
        if (SONDE_RARELY(fp - lowest > window.size - SONDE_FRAME_SIZE || fp % SONDE_WORD ||
                         sonde_word_at(alias + SONDE_WORD, fp) != frame++->caller))
            return false;
        fp = sonde_word_at(alias, fp);
    }
    return sonde_is_end_of_kernel(fp);
}

SONDE_INLINE uint8_t *sonde_put_kernel_part(uint8_t *first, struct sonde_writer *writer,
                                            const struct sonde_registers *registers, size_t room)
{
    struct sonde_last_part *part = writer->parts;

    *first = SONDE_PART_WALKED;
    if (SONDE_RARELY(sonde_hides_kernel(writer->recording)))
        return sonde_put_pc(first + 1, part, first, SONDE_HIDDEN_ADDRESS, 0);
    if (!part->span && registers->pc == part->pc && !registers->sp &&
        sonde_kernel_callers_repeat(part, registers->fp))
        return first + 1;

    uint8_t *out = sonde_put_pc(first + 1, part, first, registers->pc, 0);
    struct sonde_found_hints found = sonde_find_hints(registers, false, part->hints);
    out = sonde_put_hints(out, part, first, found, false);
    uintptr_t fp = sonde_first_fp(registers, false);
    struct sonde_call_frame *limit = writer->spare_frames + room;
    struct sonde_walk walk =
        sonde_follow_chain(writer->spare_frames, limit, fp, found.window, false);
#if SONDE_TRAP_FRAMES
    if (walk.ending == SONDE_WALK_BAD_POINTER &&
        !SONDE_RARELY(!sonde_is_end_of_kernel(walk.end->fp)))
        walk.ending = 0;
    else
        walk = sonde_cross_traps(walk, limit, &writer->hook->interrupted);
#endif
    SONDE_KEEP_IN_REGISTER(first);
    out = sonde_put_callers(out, writer, first, walk, false);
    /* Comparing pays only where stacks repeat, as they do between context switches. */
    part->span = out == first + 1 && !(part->ending | part->hint_mask) ? 0 : SIZE_MAX;
    return out;
}

#if SONDE_PROCESSES
/* A sample may come before its port has counted the entry, so only hooks go by that count. */
SONDE_INLINE bool sonde_is_same_kernel_entry(struct sonde_last_part *part, bool is_hook)
{
    uintptr_t last = part->entry;
    part->entry = is_hook ? sonde_port_kernel_entries() : 0;
    return part->entry && part->entry == last && part->span != SIZE_MAX;
}
#endif

SONDE_FLAT uint8_t *sonde_walk_kernel(uint8_t *first, struct sonde_writer *writer,
                                      const struct sonde_registers *registers, bool has_user)
{
#if SONDE_PROCESSES
    /* The kernel's part leaves one frame of the depth for the user's pc. */
    struct sonde_registers *user = &writer->hook->user;
    struct sonde_last_part *part = &writer->parts[1];
    size_t room = writer->most_callers;
    bool is_hook = !registers->sp;
    uint8_t *out = sonde_put_kernel_part(first, writer, registers, room - (room != 0));

    if (!out || !has_user || !room || !sonde_port_user_registers(user))
        return out;
    if (!sonde_is_same_kernel_entry(part, is_hook) || user->pc != part->pc ||
        writer->parts[0].count + part->count >= room)
        return sonde_put_user_part(out, writer, user, first, true);
    *first |= SONDE_PART_WALKED << SONDE_USER_PART_SHIFT;
    return out;
#else
    (void)has_user;
    return sonde_put_kernel_part(first, writer, registers, writer->most_callers);
#endif
}

#if SONDE_PROCESSES
SONDE_FLAT uint8_t *sonde_put_user_hints(uint8_t *out, struct sonde_writer *writer,
                                         const struct sonde_registers *registers, uint8_t *first)
{
    struct sonde_last_part *part = &writer->parts[1];
    return sonde_put_hints(out, part, first, sonde_find_hints(registers, true, part->hints), true);
}

SONDE_FLAT uint8_t *sonde_walk_user(uint8_t *out, struct sonde_writer *writer,
                                    const struct sonde_registers *registers, uint8_t *first,
                                    size_t room)
{
    struct sonde_last_part *part = &writer->parts[1];
    struct sonde_found_hints found = sonde_find_hints(registers, true, part->hints);
    out = sonde_put_hints(out, part, first, found, true);

    uintptr_t fp = sonde_first_fp(registers, true);
    struct sonde_call_frame *frames = writer->spare_frames;
    struct sonde_walk walk = sonde_follow_chain(frames, frames + room, fp, found.window, true);
    part->span = walk.end == frames || walk.ending == SONDE_WALK_CUT
                     ? SIZE_MAX
                     : walk.end[-1].fp + SONDE_FRAME_SIZE - frames->fp;
    return sonde_put_callers(out, writer, first, walk, true);
}
#endif

#endif
