/* Takes the steps of each CPU in order. Where a step could lead to several stacks, those after it
 * are held back until they show which: by where they return to, and by the slots that they use. */
#include "plugin/tasks.h"

enum {
    MOST_HELD = 32
};

struct held_step {
    struct step step;
    struct exit from;
    struct slots slots;
};

struct queue {
    struct held_step held[MOST_HELD];
    unsigned count;
    uint64_t first_address; /* where the CPU goes when it is reset */
    bool has_booted;
};

static struct queue queues[TRACE_MAX_CPUS];

uint64_t misfit(const struct outlook *outlook, const struct task *task, uint32_t depth)
{
    const uint64_t unknown = (uint64_t)1 << 32, wrong_side = unknown << 1, refuted = unknown << 8;
    const struct trace_frame *frames = task->stack->frames;
    uint32_t slot_depth = depth;
    for (uint32_t i = 0; i < outlook->return_count && visible_depth(task, depth) > 1; i++) {
        depth = visible_depth(task, depth) - 1;
        if (frames[depth - 1].function != outlook->returns[i])
            return refuted - i;
        if (i < outlook->returns_before_slot)
            slot_depth = depth;
    }
    while (slot_depth && !frames[slot_depth - 1].slot)
        slot_depth--;
    if (!slot_depth || !outlook->slot)
        return unknown;
    uint64_t slot = frames[slot_depth - 1].slot;
    return SONDE_MIN(distance_between(slot, outlook->slot), unknown) +
           (slot < outlook->slot ? wrong_side : 0);
}

static bool may_be_trap(const struct step *step)
{
    const struct exit *from = step->from;
    if (!step->to || is_direct_successor(from, step->to->address))
        return false;
    return from->is_direct || from->flow == FLOW_NEXT || from->flow >= FLOW_SYSCALL ||
           step->to->site->entries || step->slots->has_switched_stack;
}

static struct outlook outlook_of(const struct queue *queue)
{
    struct outlook outlook = {.return_count = 0};
    unsigned calls = 0;
    for (unsigned i = 1; i < queue->count; i++) {
        const struct step *step = &queue->held[i].step;
        bool returns = step->to && step->from->flow == FLOW_RETURN;
        if (!outlook.slot) {
            outlook.slot = step->slots->pushed ? step->slots->pushed
                           : returns           ? step->slots->loaded
                                               : 0;
            outlook.returns_before_slot = outlook.return_count;
        }
        if (may_be_trap(step))
            break;
        if (step->to && step->from->flow == FLOW_CALL && step->from->next != step->to->address)
            calls++;
        else if (returns && calls)
            calls--;
        else if (returns && outlook.return_count < MOST_RETURNS)
            outlook.returns[outlook.return_count++] = step->to->function;
    }
    return outlook;
}

static void charge(unsigned cpu, struct task *task, const struct step *step)
{
    task->stack->clock += step->instructions;
    if (step->time <= trace->start_time)
        return;
    uint64_t from = SONDE_MAX(step->time - step->instructions, trace->start_time);
    uint32_t node = top_frame(task)->node;
    trace->nodes[node].instructions += step->time - from;
    if (((from - trace->start_time - 1) ^ (step->time - trace->start_time - 1)) >>
        trace->sample_shift)
        trace_sample(trace, from, step->time, node, cpu);
}

/* The link register is also used as a spare one, so only its first push is the return address. */
static void follow_link(struct task *task, const struct slots *slots)
{
    struct link *link = &task->link;
    struct trace_frame *top = top_frame(task);
    if (link->state == LINK_LOADED && link->slot == top->slot && (slots->pushed | slots->stored))
        *link = (struct link){LINK_FRESH, task->stack->depth, 0};
    bool is_held = (link->state == LINK_FRESH || link->state == LINK_PUSHED) &&
                   link->depth <= task->stack->depth;
    if (is_held && slots->stored)
        note_slot(task, link->depth, slots->stored);
    if (is_held && link->state == LINK_FRESH && (slots->pushed | slots->stored)) {
        task->stack->frames[link->depth - 1].slot = slots->pushed ? slots->pushed : slots->stored;
        link->state = slots->pushed ? LINK_PUSHED : LINK_FRESH;
    }
}

static void account(unsigned cpu, struct task *task, const struct step *step)
{
    const struct slots *slots = step->slots;
    if (task->copied_slot && !task->trap_count && slots->pushed)
        check_copy(task, slots->pushed);
    charge(cpu, task, step);
    if (decoder->has_link_register)
        follow_link(task, slots);
    if (slots->loaded)
        task->link = (struct link){LINK_LOADED, 0, slots->loaded};
    if (!(slots->first_saved | slots->restored) || !task->trap_count)
        return;
    struct trap *trap = top_trap(task);
    if (!trap->is_open)
        return;
    if (slots->first_saved && !trap->anchors[0])
        trap->anchors[0] = trap->anchors[1] = slots->first_saved;
    if (slots->last_saved && task->stack->depth == trap->depth + 1)
        trap->anchors[1] = slots->last_saved;
    if (slots->restored)
        trap->restored = slots->restored;
}

static bool move_on(unsigned cpu, struct task *task, const struct step *step,
                    const struct outlook *outlook)
{
    struct move move = {cpu, task, step->from, step->slots, step->to, step->time, outlook};
    bool is_reset = task && step->to->address == queues[cpu].first_address &&
                    !is_direct_successor(step->from, step->to->address) &&
                    !trace_is_user(trace, step->to->file);
    /* Firmware may start the kernel by a call, but is no part of its stacks. */
    bool is_boot = step->to->file == TRACE_KERNEL_FILE && !queues[cpu].has_booted;
    if (task && !is_reset && !is_boot)
        return follow_move(&move);
    if (!task)
        queues[cpu].first_address = step->to->address;
    else
        task->stack->has_ended = true;
    queues[cpu].has_booted = step->to->file == TRACE_KERNEL_FILE;
    switch_to_new_task(&move);
    begin_task(&move);
    return true;
}

static RARE void hold(struct queue *queue, const struct step *step)
{
    struct held_step *held = &queue->held[queue->count++];
    held->step = *step;
    held->from = *step->from;
    held->slots = *step->slots;
    held->step.from = &held->from;
    held->step.slots = &held->slots;
}

static RARE void release_first(unsigned cpu)
{
    struct queue *queue = &queues[cpu], copy = *queue;
    struct outlook outlook = outlook_of(queue);
    move_on(cpu, task_on(cpu), &queue->held[0].step, &outlook);
    queue->count = 0;
    for (unsigned i = 1; i < copy.count; i++) {
        copy.held[i].step.from = &copy.held[i].from;
        copy.held[i].step.slots = &copy.held[i].slots;
        submit_step(cpu, &copy.held[i].step);
    }
}

void submit_step(unsigned cpu, const struct step *step)
{
    struct queue *queue = &queues[cpu];
    if (queue->count) {
        hold(queue, step);
        if (queue->count == MOST_HELD || may_be_trap(step))
            release_first(cpu);
        return;
    }
    struct task *task = task_on(cpu);
    if (task)
        account(cpu, task, step);
    if (step->to && !move_on(cpu, task, step, NULL))
        hold(queue, step);
}

void follow_held_steps(unsigned cpu)
{
    while (queues[cpu].count)
        release_first(cpu);
}

bool is_in_stub(unsigned cpu)
{
    struct task *task = task_on(cpu);
    const struct trap *trap = task ? top_trap(task) : NULL;
    return trap && trap->is_open && !trap->anchors[0];
}

uint32_t program_on(unsigned cpu)
{
    return task_on(cpu) ? trace->threads[task_on(cpu)->thread].program : 0;
}
