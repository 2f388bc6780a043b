/*
 * Traces user code with the trap flag. While anything is traced, WORK_TRACE stays requested, so
 * that every way back to user mode leads through branches_resume(), where all is decided.
 * A range ends before each syscall, which may change what addresses mean, and at each signal.
 */
#include "encoders.h"
#include "files/file.h"
#include "memory/memory.h"
#include "prefixes.h"
#include "profiling/branches/hooks.h"
#include "profiling/probes/instruction.h"
#include "time/time.h"

#define TRAP_FLAG 0x100UL
#define BREAK_AT_FIRST_ADDRESS 1UL /* in DR7 */
/* Times within a range are estimates, so none may be long. */
#define MOST_STEPS 4096
/* A step's instructions before profiling_single_step() reads the clock, and after the last does.
 * Their number depends on the compiler, so this is only a first guess. */
#define UNSEEN_STEP_TICKS 97UL

struct instruction {
    enum branch_kind kind;
    size_t size; /* of a conditional branch */
};

/* One thread's, in a page of its own. */
struct tracer {
    const struct sonde_task *task;
    uint32_t recording;
    const struct encoder *encoder;
    uintptr_t function_sp; /* at the entry of the traced function, while the thread is inside */

    uintptr_t pc; /* where the thread was last sent, and what is there */
    struct instruction instruction;

    /* Left by the debug trap, which holds no lock and sets `has_trapped` last. */
    bool has_trapped;
    uintptr_t trap_pc, trap_entry;
    struct sonde_own_work trap_work;
    uint64_t last_trap_time, last_gap; /* the first leaves out the profiler's own time */

    unsigned steps;
    struct range range; /* open unless it is empty */
};

_Static_assert(sizeof(struct tracer) <= PAGE_SIZE, "a tracer fits a page");

static bool is_prefix(uint8_t byte)
{
    return is_rex_prefix(byte) || is_legacy_prefix(byte);
}

/* 0 where there is no code, which the thread will find out for itself. */
static uint8_t code_at(uintptr_t address)
{
    const uint8_t *byte =
        space_peek(current_process()->space, address) ?: user_pointer(address, ACCESS_EXECUTE);
    return byte ? *byte : 0;
}

static struct instruction classify(uintptr_t pc)
{
    size_t prefixes = 0;
    uint8_t opcode;
    while (is_prefix(opcode = code_at(pc + prefixes)) && prefixes < LONGEST_INSTRUCTION)
        prefixes++;
    uint8_t next = opcode == 0x0f || opcode == 0xff ? code_at(pc + prefixes + 1) : 0;

    switch (opcode) {
    case 0x70 ... 0x7f: /* jcc */
    case 0xe0 ... 0xe3: /* loop, jrcxz */
        return (struct instruction){CONDITIONAL, prefixes + 2};
    case 0xe8: /* call */
    case 0xe9: /* jmp */
    case 0xeb:
        return (struct instruction){DIRECT, 0};
    case 0xc2: /* ret */
    case 0xc3:
    case 0xca:
    case 0xcb:
    case 0xcf: /* iret */
        return (struct instruction){INDIRECT, 0};
    case 0xff: /* call and jmp are its forms 2 to 5 */
        return (struct instruction){(next >> 3 & 7) - 2u < 4 ? INDIRECT : NO_BRANCH, 0};
    case 0x0f:
        if ((next & 0xf0) == 0x80)
            return (struct instruction){CONDITIONAL, prefixes + 6};
        return (struct instruction){next == 0x05 ? SYSTEM_CALL : NO_BRANCH, 0};
    default:
        return (struct instruction){NO_BRANCH, 0};
    }
}

static void end_range(struct tracer *tracer)
{
    if (!tracer->range.size)
        return;
    tracer->encoder->end(&tracer->range, tracer->pc);
    sonde_write_aux_of(tracer->task, tracer->recording, tracer->range.bytes, tracer->range.size);
    tracer->range.size = tracer->steps = 0;
}

static void record_step(struct tracer *tracer)
{
    enum branch_kind kind = tracer->instruction.kind;
    uintptr_t from = tracer->pc, to = tracer->trap_pc;
    bool falls_through = kind == CONDITIONAL && to == from + tracer->instruction.size;

    if (kind != NO_BRANCH)
        tracer->encoder->branch(&tracer->range, kind, from, falls_through ? 0 : to);
    tracer->pc = to;
    tracer->steps++;
}

/* The thread may be running on another CPU. A step that is under way begins the next range. */
static void flush(struct tracer *tracer)
{
    if (!tracer || !tracer->range.size)
        return;
    if (__atomic_load_n(&tracer->has_trapped, __ATOMIC_ACQUIRE)) {
        record_step(tracer);
        end_range(tracer);
    } else if (tracer->steps) {
        end_range(tracer);
        tracer->encoder->begin(&tracer->range, tracer->pc);
    }
}

static void prepare_step(struct tracer *tracer, uintptr_t pc)
{
    bool was_paused = !tracer->range.size;

    tracer->instruction = classify(pc);
    if (pc != tracer->pc || tracer->instruction.kind == SYSTEM_CALL ||
        tracer->steps == MOST_STEPS || tracer->range.size > RANGE_CAPACITY - RANGE_RESERVE)
        end_range(tracer);
    tracer->pc = pc;
    if (tracer->range.size || tracer->instruction.kind == SYSTEM_CALL)
        return;
    if (was_paused)
        sonde_write_aux(tracer->recording, NULL, 0);
    tracer->encoder->begin(&tracer->range, pc);
}

/* 0 while its file is not mapped. */
static uintptr_t find_function(const struct sonde_options *options)
{
    FOR_EACH_MAPPING(mapping, current_process()->space) {
        uint64_t distance = options->trace_offset - mapping->offset;
        if (mapping->file && mapping->file->inode->number == options->trace_inode &&
            (mapping->protection & PROT_EXEC) && distance < mapping->end - mapping->start)
            return mapping->start + distance;
    }
    return 0;
}

/* A function is left once its return address is off the stack, by a return or a longjmp. */
static bool is_in_function(struct tracer *tracer, const struct trap_frame *frame,
                           const struct sonde_options *options)
{
    if (frame->rsp > tracer->function_sp && !(signal_stack_state().ss_flags & SS_ONSTACK))
        tracer->function_sp = 0;
    if (!tracer->function_sp) {
        end_range(tracer);
        tracer->function_sp = frame->rip == find_function(options) ? frame->rsp : 0;
    }
    return tracer->function_sp;
}

/* Outside the function a thread runs freely, with a debug register on its entry. 0 is none. */
static void break_at(uintptr_t address)
{
    static uintptr_t addresses[MAX_CPUS];
    if (addresses[this_cpu()->number] == address)
        return;
    addresses[this_cpu()->number] = address;
    __asm__ volatile("mov %0, %%dr7" ::"r"(0UL));
    __asm__ volatile("mov %0, %%dr0" ::"r"(address));
    __asm__ volatile("mov %0, %%dr7" ::"r"(address ? BREAK_AT_FIRST_ADDRESS : 0));
}

/* NULL if there is no memory for it, until there is. */
static struct tracer *tracer_for(uint32_t recording, const struct sonde_options *options)
{
    struct thread_profiling *state = &current_thread()->profiling;
    if (state->tracer && state->tracer->recording != recording)
        branches_leave_program();
    if (!state->tracer && (state->tracer = page_alloc_zeroed())) {
        state->tracer->task = state->task;
        state->tracer->recording = recording;
        state->tracer->encoder = &encoders[options->trace_kind];
        state->was_traced = true;
    }
    return state->tracer;
}

/* Between two steps the program runs one instruction, so the rest of a usual gap is the trap's. */
static uint32_t learn_unseen_ticks(struct tracer *tracer)
{
    static uint64_t unseen = UNSEEN_STEP_TICKS;
    uint64_t time = tracer->trap_work.start - tracer->trap_work.own_ticks;
    uint64_t gap = time - tracer->last_trap_time + unseen;
    if (gap == tracer->last_gap && gap - 1 < 2 * UNSEEN_STEP_TICKS)
        unseen = gap - 1;
    tracer->last_trap_time = time;
    tracer->last_gap = gap;
    return unseen;
}

static void follow(struct tracer *tracer, struct trap_frame *frame,
                   const struct sonde_options *options)
{
    bool has_trapped = tracer->has_trapped;
    bool is_same_entry = has_trapped && this_cpu()->kernel_entries == tracer->trap_entry + 1;
    struct sonde_own_work work = is_same_entry ? tracer->trap_work : sonde_begin_own_work();

    if (has_trapped && tracer->range.size)
        record_step(tracer);
    tracer->has_trapped = false;
    bool steps = !options->trace_inode || is_in_function(tracer, frame, options);
    if (steps)
        prepare_step(tracer, frame->rip);
    frame->rflags |= steps ? TRAP_FLAG : 0;
    break_at(steps ? 0 : find_function(options));
    sonde_end_own_work(work,
                       has_trapped && clock_counts_instructions ? learn_unseen_ticks(tracer) : 0);
}

void branches_resume(void)
{
    struct trap_frame *frame = user_frame(current_thread());
    uint32_t recording;
    const struct sonde_options *options = sonde_aux_wanted(&recording);
    struct tracer *tracer = options ? tracer_for(recording, options) : NULL;

    if (current_thread()->profiling.was_traced)
        frame->rflags &= ~TRAP_FLAG;
    if (tracer) {
        follow(tracer, frame, options);
        return;
    }
    branches_leave_program();
    break_at(0);
    if (!sonde_aux_is_on())
        work_take(WORK_TRACE);
}

/* The flag can outlive the trace, in a signal's frame or a new thread's. */
bool profiling_single_step(struct trap_frame *frame)
{
    struct sonde_own_work work = sonde_begin_own_work();
    struct thread_profiling *state = &current_thread()->profiling;

    if (!frame_is_user(frame) || !state->was_traced)
        return false;
    work_request(this_cpu(), WORK_TRACE);
    if (state->tracer) {
        state->tracer->trap_pc = frame->rip;
        state->tracer->trap_entry = this_cpu()->kernel_entries;
        state->tracer->trap_work = work;
        __atomic_store_n(&state->tracer->has_trapped, true, __ATOMIC_RELEASE);
    }
    return true;
}

void branches_flush(void)
{
    if (!sonde_aux_is_on())
        return;
    FOR_EACH_PROCESS(process) {
        FOR_EACH_THREAD(thread, process)
            flush(thread->profiling.tracer);
    }
}

void branches_review(void)
{
    for (unsigned cpu = 0; sonde_aux_is_on() && cpu < cpu_count; cpu++)
        work_request(&cpus[cpu], WORK_TRACE);
}

void branches_thread_create(const struct thread *parent, struct thread *thread)
{
    thread->profiling.was_traced = parent->profiling.was_traced;
}

void branches_leave_program(void)
{
    struct tracer *tracer = current_thread()->profiling.tracer;
    if (!tracer)
        return;
    flush(tracer);
    page_free(tracer, 0);
    current_thread()->profiling.tracer = NULL;
}
