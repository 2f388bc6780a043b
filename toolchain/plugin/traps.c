/* Follows traps. One has been taken when execution goes where the last instruction could not lead.
 * A return from one may resume another task: which, is told by where its registers came from and
 * by where it goes on. */
#include "plugin/tasks.h"

enum {
    SAME_CONTEXT = 48, /* bytes between two registers of one saved context */
    LARGEST_CONTEXT = 1024,
    LIKELY_TASKS = 64
};

/* How well a block fits as the place where an interrupted task goes on. */
enum fit {
    CANNOT,
    MAY, /* after an indirect branch */
    DOES
};

struct resumption {
    struct task *task;
    struct trap *trap;
    unsigned rank, rivals;
    uint64_t misfit, distance;
};

/* Some kernels copy each task's registers through one place, which then tells nothing. */
static bool copies_contexts;

static bool is_known_vector(const struct block *block)
{
    return block->site->entries || (block->is_start && trace->functions[block->function].is_vector);
}

static bool may_be_vector(const struct block *block)
{
    bool is_returned_to = block->site->node || block->site->is_refuted;
    return is_known_vector(block) || (block->looks_like_vector && !is_returned_to);
}

static bool has_one_way_on(const struct exit *exit)
{
    return exit->is_direct || exit->flow == FLOW_NEXT || exit->flow == FLOW_SYSCALL;
}

static bool goes_to_next(const struct exit *from, const struct block *to)
{
    return from->next == to->address &&
           (from->flow == FLOW_SYSCALL || (!from->is_direct && from->function == to->function));
}

static enum fit fit_of(const struct exit *exit, const struct block *to)
{
    bool is_same_file = exit->file == to->file || exit->flow != FLOW_NEXT;
    if (exit->flow == FLOW_SYSCALL)
        is_same_file = exit->file == to->file;
    if (is_same_file && (is_direct_successor(exit, to->address) || goes_to_next(exit, to) ||
                         exit->address == to->address ||
                         (exit->flow == FLOW_RETURN && exit->target == to->address)))
        return DOES;
    if (has_one_way_on(exit) || may_be_vector(to) ||
        (exit->flow == FLOW_CALL && to->is_named && !to->is_start))
        return CANNOT;
    return trace_is_user(trace, exit->file) == trace_is_user(trace, to->file) ||
                   exit->flow == FLOW_TRAP_RETURN
               ? MAY
               : CANNOT;
}

static enum trace_entry entry_of(const struct exit *from, const struct site *vector,
                                 bool is_chained)
{
    bool interrupts = vector->entries & 1 << TRACE_BY_INTERRUPT;
    /* A second trap can come before the first instruction of the first one's handler. */
    if (from->flow == FLOW_SYSCALL && is_chained)
        return vector->entries && !interrupts ? TRACE_BY_SYSCALL : TRACE_BY_INTERRUPT;
    if (from->flow == FLOW_SYSCALL) {
        const struct site *usual = from->next_site ? from->next_site->vector : NULL;
        bool is_overtaken = usual && usual != vector && vector->entries == 1 << TRACE_BY_INTERRUPT;
        return is_overtaken ? TRACE_BY_INTERRUPT : TRACE_BY_SYSCALL;
    }
    if (from->has_faulted && !is_chained)
        return TRACE_BY_FAULT;
    bool only_faults = !decoder->shares_vectors && vector->entries & 1 << TRACE_BY_FAULT;
    return only_faults ? TRACE_BY_FAULT : TRACE_BY_INTERRUPT;
}

static void open_trap(struct move *move, struct trap *trap, bool is_certain, bool is_chained)
{
    struct task *task = move->task;
    struct site *vector = move->to->site;
    const struct exit *exit = &trap->exit;
    trap->entry = entry_of(exit, vector, is_chained);
    if (is_certain && move->to->file != TRACE_UNKNOWN_USER)
        vector->entries |= 1 << trap->entry;
    if (trap->entry == TRACE_BY_SYSCALL && exit->next_site)
        exit->next_site->vector = vector;

    struct trace_frame *frame = push_frame(move, TRACE_TRAP, trap->entry);
    trap = top_trap(task);
    frame->return_address = exit->address;
    frame->own_return = exit->address - exit->bias;
    trap->vector = vector;
    trap->is_guessed = !is_certain && !is_known_vector(move->to);
    trap->anchors[0] = trap->anchors[1] = trap->restored = 0;
    trap->clock = task->stack->clock;
    trap->time = move->time;
    trap->node = frame->node;
    trap->handler = handler_for(shown_function(move->to), trap->entry);
    trace->functions[trap->handler].costs.entries++;
    trap->is_open = true;
    trap->ends_by_return = move->to->exit.is_thumb;
    task->link.state = LINK_STALE;
}

static RARE void take_trap(struct move *move, bool is_certain)
{
    struct task *task = move->task;
    /* Traps that never return, as when the handler faults at once, take one another's place. */
    if (task->trap_count == MOST_TRAPS) {
        close_trap(task, top_trap(task));
        open_trap(move, top_trap(task), is_certain, false);
        return;
    }
    if (task->stack->depth == TRACE_MAX_FRAMES)
        pop_frame(task);
    struct trap *trap = &task->traps[task->trap_count++];
    *trap = (struct trap){*move->from, *move->slots, task->link, .depth = task->stack->depth};
    if (trap->exit.flow == FLOW_RETURN)
        trap->exit.target = expected_return(task);
    if (trap->exit.flow == FLOW_SYSCALL)
        remember_site(trap->exit.next_site, task);
    open_trap(move, trap, is_certain, false);
}

static uint64_t distance_to(const struct trap *trap, uint64_t restored, bool is_own)
{
    if (!restored || !trap->anchors[0])
        return is_own ? 0 : UINT64_MAX;
    uint64_t first =
        SONDE_MIN(distance_between(trap->anchors[0], restored),
                  distance_between(trap->anchors[0] + trap->vector->context_size, restored));
    return SONDE_MIN(first, distance_between(trap->anchors[1], restored));
}

static uint64_t last_restored(const struct move *move)
{
    const struct trap *trap = top_trap(move->task);
    return trap && trap->is_open ? trap->restored : move->slots->restored;
}

static bool restores_own_context(const struct move *move)
{
    const struct trap *trap = top_trap(move->task);
    return trap && trap->is_open && distance_to(trap, trap->restored, true) <= SAME_CONTEXT;
}

static void consider_trap(const struct move *move, struct task *task, struct trap *trap,
                          struct resumption *best)
{
    enum fit fit = fit_of(&trap->exit, move->to);
    bool is_own = task == move->task;
    uint64_t distance = distance_to(trap, last_restored(move), is_own && trap == top_trap(task));
    bool is_near = distance <= SAME_CONTEXT;
    if (fit == CANNOT || (fit == MAY && !is_near))
        return;
    /* A task that left off within a handler goes on there, and may be the parent of this one. */
    if (!is_own && trap->is_open &&
        (fit != DOES || !is_near || restores_own_context(move) ||
         (!move->task->trap_count && trace_is_user(trace, move->to->file))))
        return;
    struct resumption found = {task, trap, fit + 2 * is_near, 1, 0, distance};
    /* With no other evidence, the task that came next last time is the likeliest. */
    if (move->outlook)
        found.misfit =
            2 * misfit(move->outlook, task, trap->depth) + (task != move->task->successor);
    if (found.rank == best->rank) {
        found.rivals = ++best->rivals;
        if (found.misfit > best->misfit ||
            (found.misfit == best->misfit && found.distance >= best->distance))
            return;
    }
    if (found.rank >= best->rank)
        *best = found;
}

static struct resumption find_resumption(const struct move *move)
{
    enum {
        SURE = DOES + 2
    };
    struct task *own = move->task;
    struct resumption best = {0};
    for (uint32_t i = own->trap_count; i-- && best.rank < SURE;)
        consider_trap(move, own, &own->traps[i], &best);
    unsigned seen = best.rank == SURE && !copies_contexts ? LIKELY_TASKS : 0;
    for (struct task *task = newest_task; task && (best.rank < SURE || seen++ < LIKELY_TASKS);
         task = task->older)
        if (task->cpu == NO_CPU && task->trap_count)
            consider_trap(move, task, top_trap(task), &best);
    return best;
}

static void leave_handler(struct move *move)
{
    if (top_trap(move->task) && top_trap(move->task)->is_open)
        close_trap(move->task, top_trap(move->task));
}

/* Makes the trap's task the CPU's, as it was when the trap struck. */
static void go_back_to(struct move *move, struct task *task, struct trap *trap)
{
    move->task->successor = task;
    if (task != move->task) {
        copies_contexts |= restores_own_context(move);
        leave_handler(move);
        switch_to(move, task);
    }
    close_trap(task, trap);
    task->link = trap->link;
}

static bool return_from_trap(struct move *move);

static void resume(struct move *move, struct task *task, struct trap *trap)
{
    static const struct outlook blind;
    go_back_to(move, task, trap);
    struct exit exit = trap->exit;
    struct slots slots = trap->slots;
    task->trap_count--;
    bool is_own_successor = exit.target == exit.address;
    if (exit.address == move->to->address && !is_own_successor && exit.flow != FLOW_SYSCALL) {
        /* The instruction faulted, and is counted when it succeeds. */
        struct trace_node *node = &trace->nodes[top_frame(task)->node];
        shorten_run(exit.run, trace->runs[exit.run].length - 1);
        node->instructions -= node->instructions > 0;
        task->stack->clock--;
        exit = (struct exit){.flow = FLOW_NEXT};
    }
    struct move pending = *move;
    pending.from = &exit;
    pending.slots = &slots;
    pending.outlook = move->outlook ? move->outlook : &blind;
    if (exit.flow == FLOW_TRAP_RETURN)
        return_from_trap(&pending);
    else
        follow_branch(&pending);
    move->task = pending.task;
}

/* The next trap came before the task could go on, so only its registers tell which task it is. */
static void chain_trap(struct move *move)
{
    uint64_t restored = last_restored(move);
    struct task *task = restores_own_context(move) ? move->task : NULL;
    for (struct task *other = newest_task; other && !task; other = other->older)
        if (other->cpu == NO_CPU && other->trap_count && !top_trap(other)->is_open &&
            distance_to(top_trap(other), restored, false) <= SAME_CONTEXT)
            task = other;
    if (task) {
        go_back_to(move, task, top_trap(task));
        open_trap(move, top_trap(task), false, true);
        return;
    }
    /* A task that has not run yet, or whose registers were not seen: it is told on the way back. */
    struct exit exit = *move->from;
    struct slots slots = {.restored = restored};
    struct move pending = *move;
    exit.flow = FLOW_TRAP_RETURN;
    pending.from = &exit;
    pending.slots = &slots;
    move->task->stack->has_ended = !move->task->trap_count;
    leave_handler(&pending);
    switch_to_new_task(&pending);
    assign_thread(pending.task, TRACE_KERNEL_FILE, 0);
    release_thread(pending.task->thread);
    take_trap(&pending, false);
    move->task = pending.task;
}

static bool is_signal(const struct move *move, const struct trap *trap)
{
    const struct block *to = move->to;
    return to->is_start && !to->is_program_entry && trace_is_user(trace, trap->exit.file) &&
           (to->file == trap->exit.file || trace->files[to->file].kind == TRACE_LIBRARY ||
            to->file == trace->threads[move->task->thread].program);
}

/* The handler has changed where its own task goes on. */
static bool redirect(struct move *move)
{
    struct task *task = move->task;
    struct trap *trap = top_trap(task);
    const struct block *to = move->to;
    if (is_signal(move, trap)) {
        close_trap(task, trap);
        struct trace_frame *frame = push_frame(move, TRACE_SIGNAL, TRACE_BY_CALL);
        frame->return_address = trap->exit.address;
        frame->own_return = trap->exit.address - trap->exit.bias;
        task->link = (struct link){LINK_FRESH, task->stack->depth, 0};
        return true;
    }
    bool is_fixup = to->function == trap->exit.function ||
                    (trap->entry == TRACE_BY_FAULT && to->file == trap->exit.file);
    if (!is_fixup || to->is_start || to->is_program_entry || !trap->depth)
        return false;
    go_back_to(move, task, trap);
    task->trap_count--;
    if (top_frame(task)->function != to->function)
        replace_frame(move);
    return true;
}

static RARE bool return_from_trap(struct move *move)
{
    struct resumption best = find_resumption(move);
    bool is_unsure = best.rivals > 1 || (best.rivals && (best.trap->slots.has_switched_stack ||
                                                         best.trap->exit.flow == FLOW_TRAP_RETURN));
    if (is_unsure && !move->outlook)
        return false;
    if (best.rivals) {
        uint64_t size = last_restored(move) - best.trap->anchors[0];
        if (best.rivals == 1 && best.rank == DOES && size < LARGEST_CONTEXT)
            best.trap->vector->context_size = (uint16_t)size;
        resume(move, best.task, best.trap);
        return true;
    }
    const struct block *to = move->to;
    struct task *own = move->task;
    if (may_be_vector(to) && own->stack->depth) {
        chain_trap(move);
        return true;
    }
    if (restores_own_context(move) && redirect(move))
        return true;
    if (!own->trap_count && own->stack->depth && to->function == move->from->function)
        return true;

    bool is_new = to->is_start || !to->site->node;
    if (!is_new && !move->outlook)
        return false;
    /* Such a task only led up to a program, and the next may have its thread. */
    if (!own->trap_count && own->stack->depth && trace_is_user(trace, to->file))
        release_thread(own->thread);
    own->stack->has_ended =
        own->trap_count ? to->is_program_entry && restores_own_context(move) : true;
    leave_handler(move);
    if (!is_new)
        return own->stack->depth ? land(move, 0, true) : copy_stack(move, own->trap_count);
    if (own->stack->depth || own->trap_count)
        switch_to_new_task(move);
    begin_task(move);
    return true;
}

/* A Cortex-M handler is an ordinary function, and other kernels may go back by a plain jump. */
static bool leaves_handler(const struct move *move)
{
    struct task *task = move->task;
    const struct trap *trap = top_trap(task);
    const struct exit *from = move->from;
    const struct block *to = move->to;
    if (!trap || !trap->is_open || from->flow == FLOW_CALL)
        return false;
    uint32_t depth = visible_depth(task, task->stack->depth);
    bool is_handler = depth == trap->depth + 1;
    if (!trap->ends_by_return)
        return is_handler && !trap->is_guessed && fit_of(&trap->exit, to) == DOES;
    if (is_handler && from->flow == FLOW_RETURN)
        return true;
    if (is_handler)
        return trap->restored || move->slots->has_switched_stack || is_known_vector(to) ||
               (!to->is_start && to->function != from->function);
    if (from->flow != FLOW_RETURN)
        return move->slots->has_switched_stack;
    while (depth > trap->depth && task->stack->frames[depth - 1].function != to->function)
        depth--;
    return depth == trap->depth && !is_known_vector(to);
}

bool follow_move(struct move *move)
{
    const struct exit *from = move->from;
    const struct block *to = move->to;
    const struct trace_frame *top = top_frame(move->task);
    if (is_direct_successor(from, to->address) || goes_to_next(from, to) ||
        (from->flow == FLOW_RETURN && top->return_address == to->address &&
         top->kind <= TRACE_INNER))
        return follow_branch(move);
    if (has_one_way_on(from)) {
        take_trap(move, true);
        return true;
    }
    if (from->flow == FLOW_TRAP_RETURN || leaves_handler(move))
        return return_from_trap(move);
    bool enters_midway = from->flow == FLOW_CALL && to->is_named && !to->is_start &&
                         to->function != from->function && !to->site->is_refuted;
    bool enters_kernel = trace_is_user(trace, from->file) && to->file == TRACE_KERNEL_FILE &&
                         from->flow != FLOW_CALL && !to->site->node && !to->is_start;
    if (!may_be_vector(to) && !enters_midway && !enters_kernel)
        return follow_branch(move);
    take_trap(move, false);
    return true;
}
