/* For a crash report: where each CPU and task was at the end, and the last calls and traps. */
#include "machine/tracer/writing.h"

enum {
    LISTED_TASKS = 16,
    LISTED_ENTRIES = 16
};

static void set_owner(struct writing *writing, struct last_stack *last, uint32_t node)
{
    uint32_t thread = writing->thread_of_node[node];
    last->pid = process_for(writing, writing->trace->threads[thread].program);
    last->tid = writing->tid_of_thread[thread];
}

/* `own_address` is where the innermost function was, or 0 if that is not known. */
static void set_frames(struct writing *writing, struct last_stack *last,
                       const struct trace_stack *stack, uint64_t own_address)
{
    const struct trace *trace = writing->trace;
    set_owner(writing, last, trace_top_node(stack));
    last->frames.count = 0;
    last->is_broken = trace->nodes[stack->base].entry == TRACE_BROKEN;
    last->is_cut = !last->is_broken && trace->nodes[stack->base].entry != TRACE_ROOT;
    uint32_t first_in_kernel = 0;
    for (const struct trace_frame *frame = stack->frames;
         first_in_kernel < stack->depth && frame->kind != TRACE_TRAP &&
         trace_is_user(trace, trace->functions[frame->function].file);
         frame++)
        first_in_kernel++;

    bool is_return = false;
    for (uint32_t i = stack->depth; i-- > 0;) {
        const struct trace_frame *frame = &stack->frames[i];
        if (frame->kind == TRACE_INNER)
            continue;
        const struct trace_function *function =
            &trace->functions[trace->nodes[frame->node].function];
        bool is_kernel = i >= first_in_kernel;
        /* A handler that faults at once stands on itself many times. */
        bool is_repeat = frame->kind == TRACE_TRAP && i && frame[-1].kind == TRACE_TRAP &&
                         frame[-1].function == frame->function;
        /* A stack that a fork copied has no return addresses, so its functions' starts stand in. */
        uint64_t address = own_address ? own_address : function->address + is_return;
        struct last_frame shown = {recorded_address(writing, is_kernel ? KERNEL_SPACE : last->pid,
                                                    function->file, address),
                                   is_return, is_kernel};
        if (!is_repeat)
            SONDE_APPEND(last->frames, shown);
        own_address = frame->own_return;
        is_return = frame->kind == TRACE_CALL;
    }
}

static void add_cpus(struct writing *writing, struct last_stacks *stacks)
{
    const struct trace *trace = writing->trace;
    for (unsigned cpu = 0; cpu < TRACE_MAX_CPUS; cpu++) {
        if (!trace->cpus[cpu].has_run)
            continue;
        size_t i = 0;
        while (i < stacks->count &&
               (stacks->items[i].role != SONDE_LAST_OF_CPU || stacks->items[i].cpu != cpu))
            i++;
        if (i == stacks->count)
            SONDE_APPEND(*stacks, (struct last_stack){.role = SONDE_LAST_OF_CPU, .cpu = cpu});
        set_frames(writing, &stacks->items[i], &trace->stacks[trace->cpus[cpu].task],
                   trace->cpus[cpu].own_address);
    }
}

static bool is_waiting(const struct trace *trace, uint32_t task)
{
    for (unsigned cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
        if (trace->cpus[cpu].has_run && trace->cpus[cpu].task == task)
            return false;
    return trace->stacks[task].depth && !trace->stacks[task].has_ended;
}

/* Nothing shows that a task has exited, so those that ran last are listed. */
static void add_tasks(struct writing *writing, struct last_stacks *stacks)
{
    const struct trace *trace = writing->trace;
    uint64_t before = UINT64_MAX;
    for (unsigned count = 0; count < LISTED_TASKS; count++) {
        const struct trace_stack *latest = NULL;
        for (uint32_t i = 0; i < trace->task_count; i++)
            if (trace->stacks[i].last_time < before && is_waiting(trace, i) &&
                (!latest || trace->stacks[i].last_time > latest->last_time))
                latest = &trace->stacks[i];
        if (!latest)
            return;
        before = latest->last_time;
        struct last_stack *last = SONDE_PUSH(*stacks);
        last->role = SONDE_LAST_OF_THREAD;
        set_frames(writing, last, latest, latest->own_address);
    }
}

/* These are of the functions that are still open. What happened within a call that has returned is
 * left out, or the printing of a panic's message would hide all that led to it. */
static void add_entries(struct writing *writing, struct last_stacks *stacks, unsigned cpu)
{
    const struct trace *trace = writing->trace;
    const struct trace_stack *stack = &trace->stacks[trace->cpus[cpu].task];
    uint32_t nodes[LISTED_ENTRIES];
    size_t count = 0;
    for (uint32_t depth = stack->depth; depth-- > 0;)
        for (size_t i = 0; i < TRACE_LAST_ENTRIES && count < LISTED_ENTRIES; i++)
            if (stack->frames[depth].entered[i])
                nodes[count++] = stack->frames[depth].entered[i];
    for (size_t i = count; i-- > 0;) {
        struct host_record record = record_at(writing, SONDE_SAMPLE, nodes[i]);
        struct last_stack *last = SONDE_PUSH(*stacks);
        last->role =
            trace->nodes[nodes[i]].entry == TRACE_BY_CALL ? SONDE_LAST_CALL : SONDE_LAST_TRAP;
        last->cpu = cpu;
        set_owner(writing, last, nodes[i]);
        for (size_t k = 0; k < SONDE_MIN(2, record.kernel.count + record.user.count); k++)
            SONDE_APPEND(last->frames, (struct last_frame){writing->frames[k].address,
                                                           writing->frames[k].is_return,
                                                           k < record.kernel.count});
    }
}

void add_last_stacks(struct writing *writing, struct last_stacks *stacks)
{
    add_cpus(writing, stacks);
    add_tasks(writing, stacks);
    /* The CPU that died comes first. */
    for (size_t i = 0; i < stacks->count; i++)
        if (stacks->items[i].role == SONDE_LAST_OF_CPU) {
            add_entries(writing, stacks, stacks->items[i].cpu % TRACE_MAX_CPUS);
            break;
        }
}
