/* Gives a task that goes on from a call it never made the stack of the task that made it. */
#include "plugin/tasks.h"

enum {
    LARGEST_FRAME = 2048
};

void remember_site(struct site *site, const struct task *task)
{
    const struct trace_frame *top = top_frame(task);
    uint32_t node = top->node;
    if (!site || site->node == node)
        return;
    site->slot = top->slot || task->stack->depth == 1 ? top->slot : top[-1].slot;
    site->node = node;
    site->recent[site->changes++ % RECENT_NODES] = node;
}

static unsigned agreeing_returns(const struct outlook *outlook, uint32_t node)
{
    unsigned count = 0;
    while (count < outlook->return_count &&
           trace->nodes[node = trace->nodes[node].parent].function == outlook->returns[count])
        count++;
    return count;
}

bool copy_stack(struct move *move, bool is_new)
{
    const struct site *site = move->to->site;
    if (!move->outlook)
        return false;
    uint32_t node = site->node;
    for (uint32_t i = 1; site->changes > 1 && i <= SONDE_MIN(site->changes, RECENT_NODES); i++) {
        uint32_t other = site->recent[(site->changes - i) % RECENT_NODES];
        if (agreeing_returns(move->outlook, other) > agreeing_returns(move->outlook, node))
            node = other;
    }
    uint32_t path[TRACE_MAX_DEPTH], depth = 0;
    for (; trace->nodes[node].entry < TRACE_ROOT; node = trace->nodes[node].parent)
        path[depth++] = node;

    /* A new thread goes on from such a call too, but on an empty stack, and never returns. */
    const struct outlook *outlook = move->outlook;
    uint32_t program = trace->threads[thread_of_node(node)].program;
    if (!outlook->return_count && outlook->slot && site->slot &&
        distance_between(outlook->slot, site->slot) > LARGEST_FRAME) {
        depth = 0;
        node = trace->threads[thread_of_node(node)].root;
    }

    if (is_new)
        switch_to_new_task(move);
    if (!move->task->stack->depth)
        assign_thread(move->task, program,
                      depth ? trace->nodes[path[depth - 1]].function : move->to->function);
    struct task *task = move->task;
    unwind(task, 0);
    task->stack->base = trace->threads[task->thread].root;
    if (trace->nodes[node].entry != TRACE_ROOT)
        task->stack->base = node_for(task->stack->base, 0, trace->nodes[node].entry);
    while (depth)
        push_copied_frame(task, path[--depth]);
    task->copied_depth = task->stack->depth;
    task->copied_slot = outlook->return_count || outlook->slot ? 0 : site->slot;
    if (!task->stack->depth)
        push_frame(move, TRACE_CALL, TRACE_BY_CALL);
    task->link.state = LINK_STALE;
    go_on(move);
    return true;
}

void check_copy(struct task *task, uint64_t slot)
{
    struct trace_stack *stack = task->stack;
    uint32_t dropped = task->copied_depth - 1;
    bool is_thread = task->copied_depth > 1 && stack->depth >= task->copied_depth &&
                     distance_between(slot, task->copied_slot) > LARGEST_FRAME;
    task->copied_slot = 0;
    if (!is_thread)
        return;
    trace->mended++;
    release_thread(task->thread);
    assign_thread(task, trace->threads[task->thread].program, stack->frames[dropped].function);
    stack->depth -= dropped;
    memmove(stack->frames, stack->frames + dropped, stack->depth * sizeof *stack->frames);
    task->link.depth -= SONDE_MIN(dropped, task->link.depth);
    task->noted = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        struct trace_frame *frame = &stack->frames[i];
        struct trace_node *old = &trace->nodes[frame->node];
        uint32_t parent = i ? frame[-1].node : stack->base;
        frame->node =
            frame->kind == TRACE_INNER ? parent : node_for(parent, old->function, old->entry);
        if (frame->start != TRACE_UNTIMED && old->calls) {
            old->calls--;
            trace->nodes[frame->node].calls++;
        }
    }
}
