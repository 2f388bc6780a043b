/* Tasks, their frames, and the notes by which a return address's slot gives its task back. */
#include "plugin/tasks.h"

enum {
    NOTE_COUNT = 1 << 17
};

/* A later note may take its place: then the task is searched for. */
struct note {
    uint64_t slot, return_address;
    uint32_t serial; /* of the frame that is returned to */
    uint16_t task, depth;
};

static struct task tasks[TRACE_MAX_TASKS];
static struct note notes[NOTE_COUNT];
static struct task *oldest_task, *running[TRACE_MAX_CPUS + 1];
static uint32_t last_serial;
struct task *newest_task;

struct task *task_on(unsigned cpu)
{
    return running[cpu];
}

static struct note *note_at(uint64_t slot)
{
    return &notes[sonde_hash_number(slot) % NOTE_COUNT];
}

void note_slot(struct task *task, uint32_t depth, uint64_t slot)
{
    const struct trace_frame *frames = task->stack->frames;
    if (depth > 1)
        *note_at(slot) = (struct note){slot, frames[depth - 1].return_address,
                                       frames[depth - 2].serial, task - tasks, depth - 1};
}

uint64_t expected_return(const struct task *task)
{
    const struct link *link = &task->link;
    bool is_elsewhere = link->state == LINK_LOADED && link->slot != top_frame(task)->slot &&
                        note_at(link->slot)->slot == link->slot;
    return is_elsewhere ? note_at(link->slot)->return_address : top_frame(task)->return_address;
}

struct task *find_by_slot(const struct move *move, uint64_t slot, uint32_t *depth)
{
    const struct note *note = note_at(slot);
    struct task *task = &tasks[note->task];
    if (note->slot != slot || note->return_address != move->to->address ||
        (task->cpu != NO_CPU && task != move->task) || task->stack->depth < note->depth)
        return NULL;
    const struct trace_frame *frame = &task->stack->frames[note->depth - 1];
    *depth = note->depth;
    return frame->serial == note->serial && frame->function == move->to->function ? task : NULL;
}

/* User frames are left out, as every process has its stack at the same addresses. */
static void suspend(struct task *task, uint64_t time)
{
    const struct trace_frame *frames = task->stack->frames;
    for (uint32_t depth = task->stack->depth; depth > task->noted; depth--) {
        const struct trace_frame *frame = &frames[depth - 1];
        if (task->trap_count && depth <= task->traps[0].depth &&
            trace_is_user(trace, trace->functions[frame->function].file))
            break;
        if (frame->slot)
            note_slot(task, depth, frame->slot);
    }
    task->noted = task->stack->depth ? task->stack->depth - 1 : 0;
    task->stack->last_time = time;
    task->cpu = NO_CPU;
}

static void make_newest(struct task *task)
{
    if (task == newest_task)
        return;
    if (task->newer) {
        task->newer->older = task->older;
        *(task->older ? &task->older->newer : &oldest_task) = task->newer;
    }
    *(newest_task ? &newest_task->newer : &oldest_task) = task;
    task->older = newest_task;
    task->newer = NULL;
    newest_task = task;
}

RARE void switch_to(struct move *move, struct task *task)
{
    if (task == move->task)
        return;
    if (move->task) {
        suspend(move->task, move->time);
        const struct trap *trap = top_trap(move->task);
        const struct exit *last =
            trap && trap->depth == move->task->stack->depth ? &trap->exit : move->from;
        move->task->stack->own_address = last->address - last->bias;
    }
    task->stack->has_ended = false;
    make_newest(task);
    task->cpu = (int)move->cpu;
    trace->cpus[move->cpu].task = (uint32_t)(task - tasks);
    trace->cpus[move->cpu].has_run = true;
    move->task = running[move->cpu] = task;
}

/* Nothing shows that a task has ended, so a new one takes the place of the one longest asleep. */
RARE void switch_to_new_task(struct move *move)
{
    struct task *task = oldest_task;
    if (trace->task_count < TRACE_MAX_TASKS)
        task = &tasks[trace->task_count++];
    else
        while (task->cpu != NO_CPU)
            task = task->newer;
    task->stack = &trace->stacks[task - tasks];
    task->stack->depth = task->stack->base = task->noted = task->trap_count = 0;
    task->link.state = LINK_STALE;
    task->copied_slot = 0;
    switch_to(move, task);
}

void assign_thread(struct task *task, uint32_t program, uint32_t function)
{
    task->thread = take_thread(program, function);
    task->stack->base = trace->threads[task->thread].root;
}

RARE void begin_task(struct move *move)
{
    const struct block *to = move->to;
    uint32_t program = trace_is_user(trace, to->file) ? to->file : TRACE_KERNEL_FILE;
    assign_thread(move->task, program, to->function);
    push_frame(move, TRACE_CALL, TRACE_BY_CALL);
    move->task->link = (struct link){LINK_STALE};
}

/* The outer half of too deep a stack is given up. Returns into it will show as broken. */
static RARE void drop_outer_frames(struct task *task)
{
    enum {
        HALF = TRACE_MAX_FRAMES / 2
    };
    struct trace_stack *stack = task->stack;
    stack->base = stack->frames[HALF - 1].node;
    memcpy(stack->frames, stack->frames + HALF, HALF * sizeof *stack->frames);
    stack->depth = HALF;
    task->noted = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < task->trap_count; i++)
        if (task->traps[i].depth > HALF) {
            task->traps[kept] = task->traps[i];
            task->traps[kept++].depth -= HALF;
        }
    task->trap_count = kept;
}

static struct trace_frame *add_frame(struct task *task, uint32_t function, uint32_t node,
                                     enum trace_frame_kind kind)
{
    struct trace_stack *stack = task->stack;
    if (stack->depth == TRACE_MAX_FRAMES)
        drop_outer_frames(task);
    struct trace_frame *frame = &stack->frames[stack->depth];
    *frame = (struct trace_frame){.start = TRACE_UNTIMED,
                                  .function = function,
                                  .node = node,
                                  .serial = ++last_serial,
                                  .kind = kind};
    task->noted = SONDE_MIN(task->noted, stack->depth);
    stack->depth++;
    return frame;
}

static uint32_t node_of_block(struct block *block, uint32_t parent, enum trace_entry entry)
{
    uint32_t key = parent << 3 | entry;
    if (block->last_parent != key) {
        block->last_node = node_for(parent, shown_function(block), entry);
        block->last_parent = key;
    }
    return block->last_node;
}

static void count_entry(const struct move *move, struct trace_frame *frame)
{
    frame->start = move->task->stack->clock;
    frame->time = move->time;
    trace->nodes[frame->node].calls += move->time >= trace->start_time;
    if (frame == move->task->stack->frames || frame[-1].entered[0] == frame->node)
        return;
    for (unsigned i = TRACE_LAST_ENTRIES - 1; i; i--)
        frame[-1].entered[i] = frame[-1].entered[i - 1];
    frame[-1].entered[0] = frame->node;
}

struct trace_frame *push_frame(struct move *move, enum trace_frame_kind kind,
                               enum trace_entry entry)
{
    uint32_t node = node_of_block(move->to, trace_top_node(move->task->stack), entry);
    struct trace_frame *frame = add_frame(move->task, move->to->function, node, kind);
    count_entry(move, frame);
    return frame;
}

void push_inner_frame(struct move *move)
{
    add_frame(move->task, move->to->function, top_frame(move->task)->node, TRACE_INNER)
        ->is_true_call = move->to->is_start || !move->to->is_named;
}

void push_copied_frame(struct task *task, uint32_t node)
{
    const struct trace_node *model = &trace->nodes[node];
    uint32_t file = trace->functions[model->function].file;
    const struct trace_range *range =
        trace_range_before(trace, file, trace->functions[model->function].address);
    bool is_named = range && range->function == model->function;
    add_frame(task, is_named ? model->function : trace->files[file].unnamed,
              node_for(trace_top_node(task->stack), model->function, model->entry), TRACE_CALL);
}

static void end_call(const struct trace_stack *stack, const struct trace_frame *frame)
{
    if (frame->start != TRACE_UNTIMED)
        record_cost(trace->nodes[frame->node].function, stack->clock - frame->start, frame->node,
                    frame->time);
}

uint32_t visible_depth(const struct task *task, uint32_t depth)
{
    while (depth > 1 && task->stack->frames[depth - 1].kind == TRACE_INNER)
        depth--;
    return depth;
}

void replace_frame(struct move *move)
{
    struct task *task = move->task;
    struct trace_stack *stack = task->stack;
    while (stack->depth > 1 && top_frame(task)->kind == TRACE_INNER &&
           !top_frame(task)->is_true_call)
        stack->depth--;
    struct trace_frame *frame = top_frame(task);
    enum trace_entry entry = trace->nodes[frame->node].entry;
    if (frame->kind == TRACE_INNER || entry >= TRACE_ROOT)
        entry = TRACE_BY_CALL;
    if (frame->kind == TRACE_INNER)
        frame->kind = TRACE_CALL;
    end_call(stack, frame);
    frame->function = move->to->function;
    frame->node = node_of_block(move->to, stack->depth > 1 ? frame[-1].node : stack->base, entry);
    frame->start = TRACE_UNTIMED;
    memset(frame->entered, 0, sizeof frame->entered);
    if (move->to->is_start || !move->to->is_named)
        count_entry(move, frame);

    /* An entry of a table of vectors only jumps, and the handler is where it leads. */
    struct trap *trap = top_trap(task);
    if (frame->kind == TRACE_TRAP && trap && trap->is_open && stack->clock == trap->clock + 1) {
        uint64_t *entries = &trace->functions[trap->handler].costs.entries;
        *entries -= *entries > 0;
        trap->handler = handler_for(trace->nodes[frame->node].function, trap->entry);
        trace->functions[trap->handler].costs.entries++;
        trap->node = frame->node;
    }
}

void pop_frame(struct task *task)
{
    end_call(task->stack, top_frame(task));
    task->stack->depth--;
}

static void pop_handler(struct task *task, struct trap *trap)
{
    struct trace_stack *stack = task->stack;
    while (stack->depth > trap->depth)
        pop_frame(task);
    if (!trap->is_open)
        return;
    trap->is_open = false;
    record_cost(trap->handler, stack->clock - trap->clock, trap->node, trap->time);
    if (trap->entry == TRACE_BY_INTERRUPT)
        stack->clock = trap->clock;
}

void close_trap(struct task *task, struct trap *trap)
{
    for (; trap + 1 < task->traps + task->trap_count; task->trap_count--)
        pop_handler(task, &task->traps[task->trap_count - 1]);
    pop_handler(task, trap);
}

RARE void unwind(struct task *task, uint32_t depth)
{
    for (struct trap *trap; (trap = top_trap(task)) && trap->depth >= depth; task->trap_count--) {
        if (trap->is_guessed && trap->is_open)
            trap->vector->is_refuted = true;
        pop_handler(task, trap);
    }
    while (task->stack->depth > depth)
        pop_frame(task);
}
