/* Follows calls, returns and jumps. A return is matched by the slot that its address came from,
 * so thread switches, coroutines and longjmp need no knowledge of the kernel. */
#include "plugin/tasks.h"

enum {
    NEARBY = 256,       /* bytes between two slots of one function */
    SWITCHING_DEPTH = 6 /* frames between where a task goes on and where it left off */
};

struct landing {
    struct task *task;
    uint32_t depth;
    uint64_t misfit;
    unsigned rivals;
};

void go_on(struct move *move)
{
    struct task *task = move->task;
    if (move->to->is_program_entry && trace->threads[task->thread].program != move->to->file) {
        /* A dynamic loader, or a kernel without user mode, starts a program by a jump. */
        switch_to_new_task(move);
        begin_task(move);
    } else if (top_frame(task)->function != move->to->function) {
        replace_frame(move);
    }
}

static void return_to(struct move *move, struct task *task, uint32_t depth)
{
    /* Registers come back with the stack, so this return shows that the wrong task was resumed. */
    trace->mended += task != move->task && top_trap(task) && !top_trap(task)->is_open &&
                     top_trap(task)->depth >= depth;
    switch_to(move, task);
    unwind(task, depth);
    task->link.state = LINK_STALE;
    go_on(move);
}

static RARE void start_task(struct move *move)
{
    switch_to_new_task(move);
    begin_task(move);
}

static void call(struct move *move)
{
    struct task *task = move->task;
    const struct exit *from = move->from;
    const struct block *to = move->to;
    uint64_t slot = decoder->has_link_register ? 0 : move->slots->pushed;
    if (slot && top_frame(task)->slot == slot && top_frame(task)->kind <= TRACE_INNER &&
        task->stack->depth > 1 && top_frame(task)[-1].function == from->function)
        pop_frame(task); /* its return address was thrown away */
    remember_site(from->next_site, task);
    if (to->function == from->function &&
        (to->is_named ? !to->is_start || (to->is_part && !from->is_in_part)
                      : to->file == TRACE_UNKNOWN_USER))
        push_inner_frame(move);
    else
        push_frame(move, TRACE_CALL, TRACE_BY_CALL);
    struct trace_frame *frame = top_frame(task);
    frame->return_address = from->next;
    frame->own_return = from->next - from->bias;
    frame->slot = slot;
    if (!from->keeps_link)
        task->link = (struct link){LINK_FRESH, task->stack->depth, 0};
}

static void consider_frames(const struct move *move, struct task *task, uint64_t slot,
                            struct landing *best)
{
    const struct trace_frame *frames = task->stack->frames;
    const struct trap *trap = top_trap(task);
    uint32_t top = task->stack->depth, floor = 0;
    bool is_own = task == move->task, is_user = trace_is_user(trace, move->to->file);
    if (!is_own && trap && trap->depth == top && !slot)
        return;
    if (!is_own)
        floor = SONDE_MAX(top - SONDE_MIN(top, SWITCHING_DEPTH),
                          trap && (trap->is_open || is_user) ? trap->depth : 0);
    for (uint32_t depth = top; depth > floor; depth--) {
        const struct trace_frame *frame = &frames[depth - 1];
        bool is_returned_to = depth < top && frame[1].return_address == move->to->address;
        if (frame->function != move->to->function || !(is_returned_to || move->to->is_named))
            continue;
        uint64_t own_slot = depth < top && frame[1].slot ? frame[1].slot : frame->slot;
        if (!is_own && slot && distance_between(own_slot, slot) > NEARBY)
            continue;
        uint64_t score = slot && own_slot == slot && is_returned_to ? 0
                         : move->outlook ? 1 + 4 * misfit(move->outlook, task, depth) +
                                               2 * !is_own + !is_returned_to
                                         : 1;
        if (!best->rivals++ || score < best->misfit)
            *best = (struct landing){task, depth, score, best->rivals};
    }
}

RARE bool land(struct move *move, uint64_t slot, bool may_switch)
{
    struct task *own = move->task;
    struct landing best = {0};
    consider_frames(move, own, slot, &best);
    for (struct task *task = newest_task; may_switch && task; task = task->older)
        if (task->cpu == NO_CPU)
            consider_frames(move, task, slot, &best);
    if (best.rivals > 1 && best.misfit && !move->outlook)
        return false;
    if (best.rivals) {
        return_to(move, best.task, best.depth);
    } else if (move->to->site->node) {
        bool was_copied = move->from->flow == FLOW_RETURN && !top_frame(own)->return_address &&
                          !move->slots->has_switched_stack &&
                          top_frame(own)->start == TRACE_UNTIMED;
        if (!copy_stack(move, !was_copied))
            return false;
        trace->mended += was_copied;
    } else if (may_switch && move->to->file != TRACE_UNKNOWN_USER) {
        start_task(move);
    } else {
        go_on(move);
    }
    return true;
}

/* Whether a return through a slot that no frame has is from the stack that the task is on. */
static bool is_on_own_stack(const struct move *move, uint64_t slot)
{
    const struct trace_frame *top = top_frame(move->task);
    if (move->slots->has_switched_stack)
        return false;
    return !slot || !top->return_address || top->kind == TRACE_SIGNAL || top->slot - slot <= NEARBY;
}

static bool follow_return(struct move *move, uint64_t slot)
{
    struct task *task = move->task;
    const struct block *to = move->to;
    const struct trace_frame *frames = task->stack->frames, *top = top_frame(task);
    uint32_t depth = task->stack->depth;
    bool is_top_slot = slot ? top->slot == slot : !move->slots->has_switched_stack;
    bool has_caller = depth > 1 && top->kind <= TRACE_INNER;
    if (has_caller && (is_top_slot || !top->return_address) &&
        (top->return_address == to->address ||
         (top->kind == TRACE_CALL && top[-1].function == to->function && !to->is_start &&
          !move->slots->has_switched_stack && (to->is_named || !top->return_address)))) {
        pop_frame(task);
        task->link.state = LINK_STALE;
        if (top[-1].function != to->function)
            go_on(move);
        return true;
    }
    if (has_caller && is_top_slot && top->kind == TRACE_INNER && to->is_named &&
        (to->is_start || !to->site->node)) {
        pop_frame(task); /* a retpoline: this is a jump */
        go_on(move);
        return true;
    }
    struct task *noted = slot ? find_by_slot(move, slot, &depth) : NULL;
    for (uint32_t i = task->stack->depth; slot && i-- > 1;)
        if (frames[i].slot == slot && frames[i].return_address == to->address) {
            noted = task;
            depth = i;
            break;
        }
    if (noted) {
        return_to(move, noted, depth);
        return true;
    }
    bool is_own = is_on_own_stack(move, slot);
    if (!to->is_start)
        return land(move, slot, !is_own);
    if (is_own)
        go_on(move);
    else
        start_task(move);
    return true;
}

static bool follow_indirect_jump(struct move *move)
{
    struct task *task = move->task;
    const struct block *to = move->to;
    const struct trace_frame *top = top_frame(task);
    /* A trap handler that moves to the kernel's stack is still on behalf of the same task. */
    bool has_switched =
        move->slots->has_switched_stack && top->kind != TRACE_TRAP && task->stack->depth > 1;
    if (!has_switched && top->kind <= TRACE_INNER && top->return_address == to->address)
        return follow_return(move, 0);
    if (!to->is_start && (has_switched || (to->is_named && to->function != top->function)))
        return land(move, 0, has_switched);
    if (has_switched && to->function != top->function)
        start_task(move);
    else
        go_on(move);
    return true;
}

bool follow_branch(struct move *move)
{
    const struct exit *from = move->from;
    const struct link *link = &move->task->link;
    bool is_skipped = from->next == move->to->address &&
                      (from->function == move->to->function || from->is_conditional);
    if (is_skipped || from->flow == FLOW_NEXT || from->flow == FLOW_SYSCALL ||
        (from->flow == FLOW_JUMP && from->is_direct))
        go_on(move);
    else if (from->flow == FLOW_CALL)
        call(move);
    else if (from->flow == FLOW_RETURN)
        return follow_return(move, link->state == LINK_LOADED ? link->slot : 0);
    else
        return follow_indirect_jump(move);
    return true;
}
