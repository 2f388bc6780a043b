/*
 * The frame-pointer walk. It is bounded by the depth limit, and trusts no word that it reads.
 *
 * Most of a stack is where it was at the writer's last event. So the walk takes frames one by one
 * only until it meets one of the last stack's, and from there just compares.
 */
#include "stack.h"
#include "window.h"

#if SONDE_WALK

/* A frame pointer is followed only once it has proved equal to one that was checked before. */
#define SONDE_COMPARE_FRAME(index)                                      \
    if (sonde_word_at(alias + SONDE_WORD, fp) != frame[index].caller || \
        (fp = sonde_word_at(alias, fp)) != frame[(index) + 1].fp)       \
    return frame + (index)

/* The first frame that memory no longer holds, or `end`. All must lie in the window. */
SONDE_HOT struct sonde_call_frame *sonde_first_change(struct sonde_call_frame *frame,
                                                      const struct sonde_call_frame *end,
                                                      const struct sonde_window *window)
{
    uintptr_t alias = window->alias - SONDE_RECORD_OFFSET, fp = frame->fp;

#ifndef __OPTIMIZE_SIZE__
    for (; frame + 8 <= end; frame += 8) {
        SONDE_COMPARE_FRAME(0);
        SONDE_COMPARE_FRAME(1);
        SONDE_COMPARE_FRAME(2);
        SONDE_COMPARE_FRAME(3);
        SONDE_COMPARE_FRAME(4);
        SONDE_COMPARE_FRAME(5);
        SONDE_COMPARE_FRAME(6);
        SONDE_COMPARE_FRAME(7);
    }
#endif
    for (; frame != end; frame++) {
        SONDE_COMPARE_FRAME(0);
    }
    return frame;
}

/* The same from a frame in the window, as far as the window reaches. Frames rise. */
SONDE_HOT struct sonde_call_frame *sonde_compare_window(struct sonde_call_frame *frame,
                                                        const struct sonde_call_frame *end,
                                                        const struct sonde_window *window)
{
    while (SONDE_RARELY(!sonde_window_holds(window, end[-1].fp)))
        end--;
    return sonde_first_change(frame, end, window);
}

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

/* Reads a record that is not in the window: from the next one, or across the two. */
static __attribute__((noinline)) bool
sonde_read_far_record(uintptr_t fp, bool is_user, struct sonde_window *window, uintptr_t *words)
{
    uintptr_t record = fp - SONDE_RECORD_OFFSET;
    *window = sonde_window_at(record, is_user);
    if (window->size < SONDE_WORD)
        return false;
    words[0] = sonde_word_at(window->alias, record);
    if (window->size < SONDE_RECORD_SIZE)
        return sonde_peek_word(record + SONDE_WORD, is_user, &words[1]);
    words[1] = sonde_word_at(window->alias, record + SONDE_WORD);
    return true;
}

/* Where the last stack stops standing, from a frame that does: looks a window at a time. */
static __attribute__((noinline)) struct sonde_call_frame *
sonde_compare_rest(struct sonde_call_frame *frame, const struct sonde_call_frame *end,
                   const struct sonde_window *first, bool is_user)
{
    struct sonde_window window = {first->start, first->size, first->alias};

    while (frame != end) {
        if (SONDE_RARELY(!sonde_window_holds(&window, frame->fp))) {
            window = sonde_window_at(frame->fp - SONDE_RECORD_OFFSET, is_user);
            if (window.size < SONDE_RECORD_SIZE)
                break;
        }
        frame = sonde_compare_window(frame, end, &window);
        if (frame == end || sonde_window_holds(&window, frame->fp))
            break;
    }
    return frame;
}

/* Takes frames until the chain ends or joins the last stack, which it looks for from `old` on. */
SONDE_HOT void sonde_follow_chain(struct sonde_walker *walker, const struct sonde_last_part *part,
                                  struct sonde_call_frame *old, struct sonde_window *window,
                                  bool is_user)
{
    struct sonde_call_frame *next = walker->next, *const end = part->end;
    uintptr_t fp = walker->fp, previous = 0;

    walker->ending = SONDE_WALK_BAD_POINTER;
    /* A caller's frame lies above its callee's, which rules out cycles. */
    while (fp > previous && fp % SONDE_WORD == 0) {
        uintptr_t caller_fp, caller, words[2];
        if (!SONDE_RARELY(!sonde_window_holds(window, fp))) {
            caller_fp = sonde_word_at(window->alias - SONDE_RECORD_OFFSET, fp);
            caller = sonde_word_at(window->alias - SONDE_RECORD_OFFSET + SONDE_WORD, fp);
        } else if (sonde_read_far_record(fp, is_user, window, words)) {
            caller_fp = words[0], caller = words[1];
        } else {
            break;
        }

        while (old != end && old->fp < fp)
            old++;
        if (old->caller == caller && old->fp == fp && old != end && old[1].fp == caller_fp &&
            sonde_may_keep(part, old, (size_t)(walker->limit - next))) {
            struct sonde_call_frame *change = sonde_compare_rest(old + 1, end, window, is_user);
            previous = change[-1].fp;
            fp = change->fp;
            if (change == end) {
                walker->kept = old;
                walker->ending = part->ending;
                break;
            }
            while (old != change)
                next->fp = old->fp, next++->caller = old++->caller;
            continue;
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
        next->fp = previous = fp;
        next++->caller = caller;
        fp = caller_fp;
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
    for (const uintptr_t *hint = hints; mask; mask &= mask - 1)
        walker->next++->caller = *hint++;
    walker->fp = sonde_skip_leaf_frame(interrupted.fp, false);
    return true;
}
#endif

/* Writes how the walker's stack differs from the last, and makes it the last. */
SONDE_HOT struct sonde_written sonde_put_callers(struct sonde_written written,
                                                 const struct sonde_writer *writer,
                                                 struct sonde_last_part *part,
                                                 const struct sonde_walker *walker)
{
    const struct sonde_call_frame *const first = writer->walked, *fresh = walker->next;
    struct sonde_call_frame *kept = walker->kept;
    uint8_t *out = written.end;

    /* The same callers at other addresses, as in a recursion that is cut, need no bytes either. */
    part->end->fp = walker->fp;
    while (fresh != first && kept != part->callers && fresh[-1].caller == kept[-1].caller)
        (--kept)->fp = (--fresh)->fp;
    size_t count = (size_t)(fresh - first);
    if (!count && kept == part->callers && walker->ending == part->ending)
        return written;
    written.end = NULL;
    if (!sonde_has_room(writer, out, 4 + count * SONDE_MAX_WORD_VARINT + SONDE_STACK_ROOM))
        return written;

    out = sonde_put_short_varint(out, (size_t)(part->end - kept));
    out = sonde_put_short_varint(out, count << SONDE_WALK_FLAG_BITS | walker->ending);
    for (uintptr_t outer = kept != part->end ? kept->caller : part->pc; fresh != first;) {
        uintptr_t caller = (--fresh)->caller;
        (--kept)->fp = fresh->fp;
        kept->caller = caller;
        out = sonde_put_difference(out, caller, outer);
        outer = caller;
    }
    part->callers = kept;
    part->ending = walker->ending;
    written.end = out;
    written.bits |= SONDE_PART_CALLERS;
    return written;
}

SONDE_HOT struct sonde_written sonde_walk_anew(struct sonde_written written,
                                               struct sonde_writer *writer, uintptr_t fp,
                                               size_t room, struct sonde_window *window,
                                               bool is_user)
{
    struct sonde_last_part *part = &writer->parts[is_user];
    struct sonde_walker walker = {writer->walked, writer->walked + room, part->end, fp, 0};

    sonde_follow_chain(&walker, part, part->is_one_chain ? part->callers : part->end, window,
                       is_user);
    part->is_one_chain = true;
#if SONDE_TRAP_FRAMES
    while (!is_user && walker.kept == part->end && SONDE_RARELY(sonde_cross_trap(&walker))) {
        part->is_one_chain = false;
        sonde_follow_chain(&walker, part, part->end, window, false);
    }
#endif
    return sonde_put_callers(written, writer, part, &walker);
}

/* One copy for each side, and apart from the short path below, which then needs few registers. */
static __attribute__((noinline)) struct sonde_written
sonde_walk_kernel_anew(struct sonde_written written, struct sonde_writer *writer, uintptr_t fp,
                       size_t room, struct sonde_window *window)
{
    return sonde_walk_anew(written, writer, fp, room, window, false);
}

static __attribute__((noinline)) struct sonde_written
sonde_walk_user_anew(struct sonde_written written, struct sonde_writer *writer, uintptr_t fp,
                     size_t room, struct sonde_window *window)
{
    return sonde_walk_anew(written, writer, fp, room, window, SONDE_PROCESSES);
}

SONDE_HOT struct sonde_written sonde_walk(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                          uintptr_t hint_source, uintptr_t fp, size_t room,
                                          bool is_user)
{
    struct sonde_last_part *part = &writer->parts[is_user];
    struct sonde_written written = {out, SONDE_PART_WALKED};
    /* At a pc that needed no hints before, a frame is set up. */
    bool needs_hints = part->hint_mask;

    if (pc != part->pc) {
        written.end = sonde_put_difference(out, pc, part->pc);
        written.bits |= SONDE_PART_PC;
        part->pc = pc;
        needs_hints |= hint_source && hint_source != fp;
    }
    if (SONDE_RECORD_BELOW_FP && hint_source)
        fp = sonde_skip_leaf_frame(fp, is_user);
    struct sonde_window window = sonde_window_at(
        needs_hints && !SONDE_HAS_LINK_REGISTER && hint_source ? hint_source
                                                               : fp - SONDE_RECORD_OFFSET,
        is_user);
    if (SONDE_RARELY(needs_hints)) {
        uintptr_t *hints = (uintptr_t *)writer->walked;
        unsigned mask =
            sonde_find_hints(hint_source, fp, is_user, window.alias, window.size, hints);
        out = written.end;
        if (mask | part->hint_mask)
            written.end = sonde_put_hints(out, part, mask, hints);
        written.bits |= written.end != out ? SONDE_PART_HINTS : 0;
    }

    struct sonde_call_frame *callers = part->callers, *end = part->end;
    if (callers->fp == fp && part->is_one_chain && callers != end &&
        sonde_may_keep(part, callers, room) && sonde_window_holds(&window, fp) &&
        sonde_window_holds(&window, end[-1].fp) && sonde_first_change(callers, end, &window) == end)
        return written;

    struct sonde_window moving = {window.start, window.size, window.alias};
    return (is_user ? sonde_walk_user_anew : sonde_walk_kernel_anew)(written, writer, fp, room,
                                                                     &moving);
}

struct sonde_written sonde_walk_kernel(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                       uintptr_t hint_source, uintptr_t fp, size_t room)
{
    if (SONDE_SYSCALLS && SONDE_RARELY(writer->hides_kernel)) {
        struct sonde_written hidden = {out, SONDE_PART_WALKED};
        if (!writer->parts[0].pc) {
            hidden.end = sonde_put_difference(out, SONDE_HIDDEN_ADDRESS, 0);
            hidden.bits |= SONDE_PART_PC;
            writer->parts[0].pc = SONDE_HIDDEN_ADDRESS;
        }
        return hidden;
    }
    return sonde_walk(out, writer, pc, hint_source, fp, room, false);
}

#if SONDE_PROCESSES
struct sonde_written sonde_walk_user(uint8_t *out, struct sonde_writer *writer, uintptr_t pc,
                                     uintptr_t hint_source, uintptr_t fp, size_t room)
{
    return sonde_walk(out, writer, pc, hint_source, fp, room, true);
}
#endif

#endif
