/* Writes what the plugin counted as an ordinary recording, in which a nanosecond is an instruction.
 * Programs become processes, the tree of stacks becomes events that weigh their counts, and the
 * stacks taken at intervals become samples. */
#include "cpu/cpu.h"
#include "machine/system.h"
#include "machine/tracer/writing.h"
#include "symbols/internal.h"

#include <inttypes.h>

static void add(struct writing *writing, struct host_record record)
{
    record.time = writing->time;
    chunk_writer_add(&writing->writer, &record);
}

uint64_t process_for(struct writing *writing, uint32_t program)
{
    uint64_t *pid = &writing->pid_of_file[program];
    if (!trace_is_user(writing->trace, program))
        return KERNEL_PID;
    if (*pid)
        return *pid;
    *pid = ++writing->pid_count;
    const struct sonde_object *object = writing->tracer->objects.items[program];
    const char *name = object ? sonde_object_path(object) : "[unknown]";
    add(writing, (struct host_record){.type = SONDE_PROCESS_CREATE,
                                      .pid = *pid,
                                      .tid = *pid,
                                      HOST_FIELDS(SONDE_RESTATED, KERNEL_PID),
                                      HOST_TEXT(name)});
    return *pid;
}

/* The kernel's part begins at the outermost trap or frame of the kernel's. */
struct host_record record_at(struct writing *writing, enum sonde_record_type type, uint32_t node)
{
    const struct trace *trace = writing->trace;
    uint32_t thread = writing->thread_of_node[node], path[TRACE_MAX_DEPTH];
    size_t count = 0, kernel_count = 0;
    for (; trace->nodes[node].entry < TRACE_ROOT; node = trace->nodes[node].parent) {
        path[count++] = node;
        if (trace->nodes[node].entry != TRACE_BY_CALL ||
            !trace_is_user(trace, trace->functions[trace->nodes[node].function].file))
            kernel_count = count;
    }
    uint64_t pid = process_for(writing, trace->threads[thread].program);
    for (size_t i = 0; i < count; i++) {
        const struct trace_function *function = &trace->functions[trace->nodes[path[i]].function];
        bool is_return =
            i && i != kernel_count && trace->nodes[path[i - 1]].entry != TRACE_BY_INTERRUPT;
        uint64_t address = recorded_address(writing, i < kernel_count ? KERNEL_SPACE : pid,
                                            function->file, function->address);
        writing->frames[i] = (struct sonde_unwound_frame){address + is_return, is_return};
    }
    struct host_record record = {.type = type,
                                 .time = writing->time,
                                 .pid = pid,
                                 .tid = writing->tid_of_thread[thread],
                                 .kernel = {writing->frames, kernel_count},
                                 .user = {writing->frames + kernel_count, count - kernel_count}};
    struct host_stack *outer = record.user.count ? &record.user : &record.kernel;
    outer->is_broken = trace->nodes[node].entry == TRACE_BROKEN;
    outer->is_cut = trace->nodes[node].entry == TRACE_CUT;
    return record;
}

/* The plugin charges a stack only when it changes, and a killed QEMU never came to that. */
static void charge_the_rest(struct trace *trace)
{
    uint64_t from = SONDE_MAX(trace->charged_time, trace->start_time);
    struct trace_stack *stack = &trace->stacks[trace->cpus[trace->last_cpu].task];
    if (trace->time <= from || !trace_top_node(stack))
        return;
    trace->nodes[trace_top_node(stack)].instructions += trace->time - from;
    stack->clock += trace->time - trace->charged_time;
    trace_sample(trace, from, trace->time, trace_top_node(stack), trace->last_cpu);
}

static char *thread_name(const struct writing *writing, const struct trace_thread *thread,
                         uint32_t node)
{
    const struct trace_node *outermost = &writing->trace->nodes[node];
    const struct trace_function *function = &writing->trace->functions[outermost->function];
    struct sonde_object *object = node ? writing->tracer->objects.items[function->file] : NULL;
    const struct sonde_symbol *symbol =
        object ? sonde_object_symbol(object, function->address) : NULL;
    const char *name = symbol ? sonde_object_symbol_name(object, symbol) : "[unknown]";
    return thread->is_shared ? sonde_format("%s (%" PRIu32 " more)", name, thread->tasks)
                             : sonde_format("%s", name);
}

/* A tail call can replace a task's first function, so a thread is named after the one that cost
 * most. Returns each thread's instructions. */
static uint64_t *write_threads(struct writing *writing)
{
    const struct trace *trace = writing->trace;
    uint64_t *totals = sonde_allocate(trace->node_count, sizeof *totals);
    uint32_t *outermost = sonde_allocate(trace->thread_count, sizeof *outermost);
    bool *is_used = sonde_allocate(trace->thread_count, sizeof *is_used);
    for (uint32_t i = 1; i < trace->node_count; i++) {
        const struct trace_node *node = &trace->nodes[i];
        writing->thread_of_node[i] =
            node->entry == TRACE_ROOT ? node->function : writing->thread_of_node[node->parent];
        is_used[writing->thread_of_node[i]] |= node->instructions || node->calls;
    }
    for (uint32_t i = trace->node_count; i-- > 1;) {
        const struct trace_node *node = &trace->nodes[i];
        uint32_t *best = &outermost[writing->thread_of_node[i]];
        totals[i] += node->instructions;
        totals[node->parent] += node->parent ? totals[i] : 0;
        if (node->depth == 1 && trace->nodes[node->parent].entry != TRACE_CUT &&
            totals[i] >= totals[*best])
            *best = i;
    }
    /* Those that sleep are still wanted in a crash report. */
    for (uint32_t i = 0; writing->names_sleepers && i < trace->task_count; i++)
        is_used[writing->thread_of_node[trace_top_node(&trace->stacks[i])]] = true;

    bool *has_first = sonde_allocate(trace->file_count + 1, sizeof *has_first);
    writing->tid_count = trace->file_count;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (!is_used[i])
            continue;
        uint64_t pid = process_for(writing, trace->threads[i].program);
        uint64_t tid = writing->tid_of_thread[i] = has_first[pid] ? ++writing->tid_count : pid;
        has_first[pid] = true;
        char *name = thread_name(writing, &trace->threads[i], outermost[i]);
        add(writing, (struct host_record){.type = SONDE_THREAD_CREATE,
                                          .pid = pid,
                                          .tid = tid,
                                          HOST_FIELDS(SONDE_RESTATED, pid),
                                          HOST_TEXT(name)});
        add(writing,
            (struct host_record){
                .type = SONDE_RECORD_RUN_TIME, .pid = pid, .tid = tid, HOST_FIELDS(1, 0, 0)});
        free(name);
    }
    free(has_first);
    free(is_used);
    free(outermost);
    return totals;
}

/* Every mapping comes first, since the samples of each CPU are in chunks of their own. */
static void write_mappings(struct writing *writing)
{
    const struct trace *trace = writing->trace;
    bool *is_kernel = sonde_allocate(trace->node_count, sizeof *is_kernel);
    for (uint32_t i = 1; i < trace->node_count; i++) {
        const struct trace_node *node = &trace->nodes[i];
        const struct trace_thread *thread = &trace->threads[writing->thread_of_node[i]];
        const struct trace_function *function = &trace->functions[node->function];
        if (node->entry >= TRACE_ROOT ||
            (trace_is_user(trace, thread->program) && !writing->pid_of_file[thread->program]))
            continue;
        is_kernel[i] = is_kernel[node->parent] || node->entry != TRACE_BY_CALL ||
                       !trace_is_user(trace, function->file);
        recorded_address(writing,
                         is_kernel[i] ? KERNEL_SPACE : process_for(writing, thread->program),
                         function->file, function->address);
        if (!writing->thread_of_file[function->file] && node->instructions)
            writing->thread_of_file[function->file] = i << 1 | is_kernel[i];
    }
    free(is_kernel);
}

static void write_samples(struct writing *writing)
{
    const struct trace *trace = writing->trace;
    for (uint64_t i = 0; i < TRACE_MAX_SAMPLES; i++) {
        if (!trace->samples[i].node)
            continue;
        struct host_record record = record_at(writing, SONDE_SAMPLE, trace->samples[i].node);
        record.cpu = trace->samples[i].cpu;
        record.time = writing->time + (i << trace->sample_shift);
        chunk_writer_add(&writing->writer, &record);
    }
}

/* How many of a stack's outer frames an interrupt stands on, plus 1; or 0 if there is none. */
static uint64_t interrupt_depth(const struct trace *trace, uint32_t node)
{
    while (node && trace->nodes[node].entry != TRACE_BY_INTERRUPT)
        node = trace->nodes[node].parent;
    return trace->nodes[node].depth;
}

/* Depth first, so that each stack is written as a small change to the one before. */
static void write_stacks(struct writing *writing)
{
    const struct trace *trace = writing->trace;
    uint32_t *child = sonde_allocate(trace->node_count, sizeof *child);
    uint32_t *sibling = sonde_allocate(trace->node_count, sizeof *sibling);
    for (uint32_t i = trace->node_count; i-- > 1;) {
        sibling[i] = child[trace->nodes[i].parent];
        child[trace->nodes[i].parent] = i;
    }
    for (uint32_t i = child[0]; i;) {
        const struct trace_node *node = &trace->nodes[i];
        if (node->instructions || node->calls) {
            struct host_record record = record_at(writing, SONDE_COUNTED_STACK, i);
            const uint64_t fields[] = {node->instructions, node->calls, interrupt_depth(trace, i)};
            record.fields = fields;
            record.field_count = SONDE_COUNT(fields);
            add(writing, record);
        }
        uint32_t next = child[i];
        for (; !next && i; i = trace->nodes[i].parent)
            next = sibling[i];
        i = next;
    }
    free(child);
    free(sibling);
}

struct execution {
    uint32_t file;
    uint64_t address, count;
};

static int compare_executions(const void *left, const void *right)
{
    const struct execution *a = left, *b = right;
    return a->file != b->file ? SONDE_COMPARE(a->file, b->file)
                              : SONDE_COMPARE(a->address, b->address);
}

/* These are not counted by thread, so each goes to the first thread that ran its file. */
static void write_execution(struct writing *writing, struct execution execution)
{
    uint32_t user = writing->thread_of_file[execution.file];
    if (!user)
        return;
    uint32_t thread = writing->thread_of_node[user >> 1];
    uint64_t pid = process_for(writing, writing->trace->threads[thread].program);
    struct sonde_unwound_frame frame = {
        recorded_address(writing, user & 1 ? KERNEL_SPACE : pid, execution.file, execution.address),
        false};
    struct host_record record = {.type = SONDE_COUNTED_INSTRUCTION,
                                 .pid = pid,
                                 .tid = writing->tid_of_thread[thread],
                                 HOST_FIELDS(execution.count)};
    *(user & 1 ? &record.kernel : &record.user) = (struct host_stack){.frames = &frame, .count = 1};
    add(writing, record);
}

static void write_instructions(struct writing *writing)
{
    const struct trace *trace = writing->trace;
    SONDE_ARRAY(struct execution) all = {0};
    for (uint32_t i = 1; i < trace->run_count; i++) {
        const struct trace_run *run = &trace->runs[i];
        uint64_t address = run->address;
        for (uint32_t k = 0; run->count && k < run->length;
             address += trace->sizes[run->sizes + k++])
            SONDE_APPEND(all, (struct execution){run->file, address, run->count});
    }
    SONDE_SORT(all, compare_executions);
    for (size_t i = 0; i < all.count; i++) {
        if (i + 1 < all.count && compare_executions(&all.items[i], &all.items[i + 1]) == 0)
            all.items[i + 1].count += all.items[i].count;
        else
            write_execution(writing, all.items[i]);
    }
    free(all.items);
}

static void write_run_times(struct writing *writing, const uint64_t *totals)
{
    const struct trace *trace = writing->trace;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        if (totals[trace->threads[i].root])
            add(writing,
                (struct host_record){.type = SONDE_RECORD_RUN_TIME,
                                     .pid = process_for(writing, trace->threads[i].program),
                                     .tid = writing->tid_of_thread[i],
                                     HOST_FIELDS(0, totals[trace->threads[i].root], 0)});
}

static void describe(struct writing *writing, uint64_t stop_time)
{
    const struct trace *trace = writing->trace;
    unsigned cpus = TRACE_MAX_CPUS;
    while (cpus > 1 && !trace->cpus[cpus - 1].has_run)
        cpus--;
    chunk_writer_describe(
        &writing->writer,
        (uint64_t[SONDE_DESCRIPTION_FIELDS]){
            [SONDE_DESCRIBE_FLAGS] = SONDE_IS_SYSTEM_WIDE | SONDE_HAS_EXACT_STACKS,
            [SONDE_DESCRIBE_MASK] = SONDE_MASK(SONDE_SAMPLE),
            [SONDE_DESCRIBE_MODE] = SONDE_STREAM,
            [SONDE_DESCRIBE_DEPTH] = TRACE_MAX_DEPTH,
            [SONDE_DESCRIBE_CPUS] = cpus,
            [SONDE_DESCRIBE_STOP_TIME] = stop_time,
            [SONDE_DESCRIBE_SAMPLE_SOURCE] = SONDE_ON_INSTRUCTIONS,
            [SONDE_DESCRIBE_SAMPLE_PERIOD] = (uint64_t)1 << trace->sample_shift,
        });
}

void tracer_write(struct tracer *tracer, struct capture *capture, struct last_stacks *stacks)
{
    struct trace *trace = tracer->trace;
    struct writing *writing = sonde_allocate(1, sizeof *writing);
    writing->tracer = tracer;
    writing->trace = trace;
    writing->writer = (struct chunk_writer){.capture = capture,
                                            .header = {.word_size = tracer->cpu->word_size,
                                                       .elf_machine = tracer->cpu->machine,
                                                       .clock = SONDE_CLOCK_INSTRUCTIONS,
                                                       .ticks_per_second = NS_PER_SECOND}};
    writing->names_sleepers = stacks != NULL;
    writing->thread_of_node = sonde_allocate(trace->node_count, sizeof *writing->thread_of_node);
    writing->tid_of_thread = sonde_allocate(trace->thread_count, sizeof *writing->tid_of_thread);
    writing->pid_of_file = sonde_allocate(trace->file_count, sizeof *writing->pid_of_file);
    writing->thread_of_file = sonde_allocate(trace->file_count, sizeof *writing->thread_of_file);
    charge_the_rest(trace);

    describe(writing, 0);
    add(writing, (struct host_record){.type = SONDE_PROCESS_CREATE,
                                      HOST_FIELDS(SONDE_RESTATED, KERNEL_PID),
                                      HOST_TEXT("kernel")});
    uint64_t *totals = write_threads(writing);
    write_mappings(writing);
    write_samples(writing);
    writing->time = tracer_instructions(tracer);
    write_stacks(writing);
    write_instructions(writing);
    write_costs(writing);
    write_run_times(writing, totals);
    add(writing, (struct host_record){.type = SONDE_RECORD_TRACE, HOST_FIELDS(trace->mended)});
    if (stacks)
        add_last_stacks(writing, stacks);
    chunk_writer_flush(&writing->writer);
    describe(writing, writing->time);

    chunk_writer_close(&writing->writer);
    sonde_map_free(&writing->bias_by_file);
    free(writing->regions.items);
    free(writing->thread_of_node);
    free(writing->tid_of_thread);
    free(writing->pid_of_file);
    free(writing->thread_of_file);
    free(writing);
    free(totals);
}
