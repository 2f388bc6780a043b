/*
 * The frame-pointer walk. It is bounded by the depth limit, and trusts no word that it reads.
 *
 * Most of a user stack is where it was at the writer's last event. So the walk takes frames one by
 * one only until it meets one of the last stack's, and from there just compares. Kernel stacks are
 * too short for that to pay, and their frame pointers are not kept.
 */
#include "stack.h"

#if SONDE_WALK

/* Whether the last stack's frames from `frame` on fit in `room`, and would end as they did. */
SONDE_HOT bool sonde_may_keep(const struct sonde_last_part *part,
                              const struct sonde_call_frame *frame, size_t room)
{
    const struct sonde_call_frame *last = frame + room;
    return last > part->end ? part->ending != SONDE_WALK_CUT : last == part->end;
}

struct sonde_walker {
    struct sonde_call_frame *next, *limit; /* for the frames that it takes */
    struct sonde_call_frame *kept;         /* the last stack's from here on are this one's too */
    uintptr_t fp;
    unsigned ending;
};

/* The first of the last user stack's frames, from `frame` on, that has changed; or `end`. */
static SONDE_NOT_INLINED const struct sonde_call_frame *
sonde_compare_rest(const struct sonde_call_frame *frame, const struct sonde_call_frame *end,
                   uintptr_t start, uintptr_t size, uintptr_t alias)
{
    struct sonde_window window = {start, size, alias};

    while (frame != end) {
        const struct sonde_call_frame *stop = end, *change;
        /* Frames rise, so all before the last that is in the window are in it too. */
        while (stop != frame && SONDE_RARELY(!sonde_window_holds(&window, stop[-1].fp)))
            stop--;
        if ((change = sonde_first_change(frame, stop, window.alias)))
            return change;
        frame = stop;
        if (frame != end) {
            window = sonde_window_at(frame->fp - SONDE_RECORD_OFFSET, true);
            if (window.size < SONDE_RECORD_SIZE)
                break;
        }
    }
    return frame;
}

/* Reads a record that straddles two windows. */
static bool sonde_peek_record(uintptr_t fp, bool is_user, uintptr_t *words)
{
    return sonde_peek_word(fp - SONDE_RECORD_OFFSET, is_user, &words[0]) &&
           sonde_peek_word(fp - SONDE_RECORD_OFFSET + SONDE_WORD, is_user, &words[1]);
}

/* Takes frames until the chain ends or joins the last stack. */
SONDE_HOT void sonde_follow_chain(struct sonde_walker *walker, const struct sonde_last_part *part,
                                  struct sonde_window window, bool is_user)
{
    struct sonde_call_frame *next = walker->next, *old = part->callers, *const end = part->end;
    uintptr_t fp = walker->fp, previous = 0, reach = sonde_window_reach(&window), words[2];

    walker->ending = SONDE_WALK_BAD_POINTER;
    /* A caller's frame lies above its callee's, which rules out cycles. */
    while (fp > previous && fp % SONDE_WORD == 0) {
        uintptr_t record = fp - SONDE_RECORD_OFFSET;
        if (SONDE_RARELY(record - window.start >= reach)) {
            window = sonde_window_at(record, is_user);
            reach = sonde_window_reach(&window);
            if (!reach && !(window.size && sonde_peek_record(fp, is_user, words)))
                break;
            if (!reach)
                window.size = 0, window.alias = (uintptr_t)words - record;
        }
        uintptr_t caller = sonde_word_at(window.alias + SONDE_WORD, record);

        while (is_user && old != end && old->fp < fp)
            old++;
        if (is_user && old->caller == caller && old->fp == fp && old != end &&
            sonde_may_keep(part, old, (size_t)(walker->limit - next))) {
            const struct sonde_call_frame *change =
                sonde_compare_rest(old, end, window.start, window.size, window.alias);
            if (change == end) {
                walker->kept = old;
                walker->ending = part->ending;
                fp = end->fp;
                break;
            }
            if (change != old) {
                while (old != change)
                    next->fp = previous = old->fp, next++->caller = old++->caller;
                fp = old->fp;
                continue;
            }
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
        if (is_user)
            next->fp = fp;
        next++->caller = caller;
        previous = fp;
        fp = sonde_word_at(window.alias, record);
    }
    if (!fp)
        walker->ending = 0;
    walker->next = next;
    walker->fp = fp;
}

#if SONDE_TRAP_FRAMES
/* If the chain ended at the trap frame of interrupted kernel code, steps into that code. */
SONDE_HOT bool sonde_cross_trap(struct sonde_walker *walker)
{
    struct sonde_registers interrupted;
    uintptr_t hints[SONDE_MAX_HINTS];

    if (walker->ending != SONDE_WALK_BAD_POINTER || !sonde_port_trap(walker->fp, &interrupted))
        return false;
    walker->ending = 0;
    if (interrupted.is_user)
        return false;
    if (walker->limit - walker->next < 2 + SONDE_MAX_HINTS) {
        walker->ending = SONDE_WALK_CUT;
        return false;
    }
    unsigned mask =
        sonde_find_hints(sonde_hint_source(&interrupted), interrupted.fp, false, 0, 0, hints);
    walker->next++->caller = ~(uintptr_t)mask;
    walker->next++->caller = interrupted.pc;
    for (unsigned slot = 0, left = sonde_hint_slots(mask); left; left >>= 1, slot++)
        if (left & 1)
            walker->next++->caller = hints[slot];
    walker->fp = sonde_skip_leaf_frame(interrupted.fp, false);
    return true;
}
#else
#define sonde_cross_trap(walker) false
#endif

/* Writes how the walker's stack differs from the last, and makes it the last. */
SONDE_HOT struct sonde_written sonde_put_callers(struct sonde_written written,
                                                 const struct sonde_writer *writer,
                                                 struct sonde_last_part *part,
                                                 const struct sonde_walker *walker, bool is_user)
{
    const struct sonde_call_frame *const first = writer->walked, *fresh = walker->next;
    struct sonde_call_frame *kept = walker->kept;
    uint8_t *out = written.end;

    /* The same callers at other addresses, as in a recursion that is cut, need no bytes either. */
    for (const struct sonde_call_frame *oldest = part->callers;
         fresh != first && kept != oldest && fresh[-1].caller == kept[-1].caller; kept--, fresh--)
        if (is_user)
            kept[-1].fp = fresh[-1].fp;
    size_t count = (size_t)(fresh - first);
    if (!count && kept == part->callers && walker->ending == part->ending)
        return written;
    written.end = NULL;
    if (!sonde_stack_fits(writer, out, 4 + count * SONDE_MAX_WORD_VARINT + SONDE_STACK_ROOM))
        return written;

    out = sonde_put_short_varint(out, (size_t)(part->end - kept));
    out = sonde_put_short_varint(out, count << SONDE_WALK_FLAG_BITS | walker->ending);
    for (uintptr_t outer = kept != part->end ? kept->caller : part->pc; fresh != first;) {
        uintptr_t caller = (--fresh)->caller;
        (--kept)->caller = caller;
        if (is_user)
            kept->fp = fresh->fp;
        out = sonde_put_difference(out, caller, outer);
        outer = caller;
    }
    part->callers = kept;
    part->count = (size_t)(part->end - kept);
    part->ending = walker->ending;
    written.end = out;
    written.bits |= SONDE_PART_CALLERS;
    return written;
}

/* On x86 the window starts at `source`. */
static SONDE_NOT_INLINED struct sonde_written
sonde_add_hints(struct sonde_written written, struct sonde_writer *writer, uintptr_t source,
                uintptr_t fp, const struct sonde_window *window, bool is_user)
{
    struct sonde_last_part *part = &writer->parts[is_user];
    uintptr_t *hints = (uintptr_t *)writer->walked;
    unsigned mask = sonde_find_hints(source, fp, is_user, window->alias, window->size, hints);
    uint8_t *out = written.end;

    if (mask | part->hint_mask)
        written.end = sonde_put_hints(out, part, mask, hints);
    written.bits |= written.end != out ? SONDE_PART_HINTS : 0;
    return written;
}

struct sonde_written sonde_walk_kernel(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                       uintptr_t source, uintptr_t fp, size_t room)
{
    struct sonde_last_part *part = &writer->parts[0];
    if (SONDE_SYSCALLS && SONDE_RARELY(writer->hides_kernel))
        return sonde_put_pc(out, part, SONDE_HIDDEN_ADDRESS);

    struct sonde_written written = sonde_put_pc(out, part, pc);
    part->has_repeated = false;
    if (SONDE_RARELY(source || part->hint_mask)) {
        struct sonde_window top = sonde_window_at(source, false);
        written = sonde_add_hints(written, writer, source, fp, &top, false);
    }
    struct sonde_walker walker = {writer->walked, writer->walked + room, part->end, fp, 0};
    do
        sonde_follow_chain(&walker, part, sonde_window_at(walker.fp - SONDE_RECORD_OFFSET, false),
                           false);
    while (SONDE_RARELY(sonde_cross_trap(&walker)));
    return sonde_put_callers(written, writer, part, &walker, false);
}

#if SONDE_PROCESSES
struct sonde_written sonde_walk_user(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                     uintptr_t source, uintptr_t fp, size_t room)
{
    struct sonde_last_part *part = &writer->parts[1];
    struct sonde_written written = sonde_put_pc(out, part, pc);
    size_t slots = sonde_count_slots(source, fp);

    part->source = source;
    part->slots = (uint8_t)slots;
    part->hinted_slots = 0;
    part->first_fp = fp;
    part->low = slots ? source : fp - SONDE_RECORD_OFFSET;
    struct sonde_window window = sonde_window_at(part->low, true);
    if (SONDE_HAS_LINK_REGISTER || slots || part->hint_mask) {
        const struct sonde_window top = {window.start, window.size, window.alias};
        written = sonde_add_hints(written, writer, source, fp, &top, true);
    }

    struct sonde_walker walker = {writer->walked, writer->walked + room, part->end, fp, 0};
    sonde_follow_chain(&walker, part, window, true);
    part->end->fp = walker.fp;
    written = sonde_put_callers(written, writer, part, &walker, true);
    part->span = part->count && part->ending != SONDE_WALK_CUT && part->low <= fp
                     ? part->end[-1].fp - SONDE_RECORD_OFFSET + SONDE_RECORD_SIZE - part->low
                     : SIZE_MAX;
    return written;
}
#endif

#endif
