/* Keeps each thread's open calls as its branches go by: through tail calls, longjmp and signals. */
#include "base/map.h"
#include "trace/trace.h"

struct open_call {
    struct sonde_traced_call call; /* `instructions` is the thread's count at its start */
    uint64_t return_address;       /* 0 if not known */
    uint64_t interrupted_at;       /* by a signal, or 0 */
    bool is_tail;                  /* its return ends its caller too */
};

struct thread_state {
    SONDE_ARRAY(struct open_call) calls;
    struct sonde_map open_counts; /* by function */
    const struct sonde_profile_thread *thread;
    uint64_t pc, instructions, time_ns;
    uint32_t cpu;
};

struct walk {
    struct sonde_profile *profile;
    sonde_call_visitor *visit;
    void *context;
    uint64_t calls_begun;
    SONDE_ARRAY(struct thread_state) threads;
};

/* Where a thread has arrived. */
struct arrival {
    const struct sonde_function *function;
    bool is_entry;
};

static struct arrival find_arrival(const struct walk *walk, const struct thread_state *state)
{
    const struct sonde_frame *frame =
        sonde_profile_resolve(walk->profile, state->thread->process, state->pc, false);
    struct sonde_place place = sonde_profile_place(walk->profile, frame);
    bool is_entry = place.object && sonde_object_starts_function(place.object, place.address);
    return (struct arrival){frame->function, is_entry};
}

static struct open_call *innermost(const struct thread_state *state)
{
    return state->calls.count ? &state->calls.items[state->calls.count - 1] : NULL;
}

static struct open_call *begin_call(struct walk *walk, struct thread_state *state,
                                    const struct sonde_function *function, bool was_entered)
{
    struct sonde_traced_call call = {
        .number = walk->calls_begun++,
        .thread = state->thread,
        .function = function,
        .caller = state->calls.count ? innermost(state)->call.function : NULL,
        .cpu = state->cpu,
        .start_ns = state->time_ns,
        .instructions = state->instructions,
        .was_entered = was_entered,
        .is_recursive = (*sonde_map_at(&state->open_counts, function->index))++ > 0,
    };
    SONDE_APPEND(state->calls, (struct open_call){.call = call});
    return innermost(state);
}

static void end_calls(const struct walk *walk, struct thread_state *state, size_t kept,
                      bool has_returned)
{
    while (state->calls.count > kept) {
        struct sonde_traced_call *call = &state->calls.items[--state->calls.count].call;
        --*sonde_map_at(&state->open_counts, call->function->index);
        call->end_ns = state->time_ns;
        call->instructions = state->instructions - call->instructions;
        call->has_returned = has_returned;
        walk->visit(walk->context, call);
    }
}

/* Ends the calls inside the innermost one of that function, as longjmp does. */
static bool unwind_to(const struct walk *walk, struct thread_state *state,
                      const struct sonde_function *function)
{
    size_t kept = state->calls.count;
    if (!*sonde_map_at(&state->open_counts, function->index))
        return false;
    while (state->calls.items[kept - 1].call.function != function)
        kept--;
    end_calls(walk, state, kept, true);
    return true;
}

static void take_return(const struct walk *walk, struct thread_state *state)
{
    size_t kept = state->calls.count - 1;
    while (kept > 0 && state->calls.items[kept].is_tail)
        kept--;
    bool is_expected = state->calls.items[kept].return_address == state->pc;
    end_calls(walk, state, kept, true);
    if (!is_expected)
        unwind_to(walk, state, find_arrival(walk, state).function);
}

static void take_jump(struct walk *walk, struct thread_state *state)
{
    struct arrival arrival = find_arrival(walk, state);
    if (arrival.function == innermost(state)->call.function)
        return;
    if (arrival.is_entry)
        begin_call(walk, state, arrival.function, true)->is_tail = true;
    else
        unwind_to(walk, state, arrival.function);
}

static void take_branch(struct walk *walk, struct thread_state *state,
                        const struct sonde_branch *branch)
{
    state->pc = branch->to;
    if (branch->flow == SONDE_FLOW_CALL)
        begin_call(walk, state, find_arrival(walk, state).function, true)->return_address =
            branch->from + branch->size;
    else if (branch->flow == SONDE_FLOW_RETURN)
        take_return(walk, state);
    else
        take_jump(walk, state);
}

static bool resumes(uint64_t stopped_at, uint64_t pc)
{
    return pc == stopped_at || pc == stopped_at + SONDE_X86_SYSCALL_SIZE;
}

/* Between ranges, the kernel may have sent the thread into a signal's handler, or back. */
static void begin_range(struct walk *walk, struct thread_state *state, uint64_t pc)
{
    struct open_call *open = innermost(state);
    uint64_t stopped_at = state->pc;
    state->pc = pc;
    if (open && resumes(open->interrupted_at, pc)) {
        open->interrupted_at = 0;
        return;
    }
    if (open && resumes(stopped_at, pc))
        return;
    struct arrival arrival = find_arrival(walk, state);
    if (open && arrival.is_entry && !open->interrupted_at)
        open->interrupted_at = stopped_at;
    if (arrival.is_entry)
        begin_call(walk, state, arrival.function, true);
    else
        unwind_to(walk, state, arrival.function);
}

static void run(struct walk *walk, struct thread_state *state, uint64_t instructions)
{
    if (instructions == 0)
        return;
    if (!state->calls.count)
        begin_call(walk, state, find_arrival(walk, state).function, false);
    innermost(state)->call.self_instructions += instructions;
    state->instructions += instructions;
}

static void take_range(void *context, const struct sonde_event *event, uint64_t start_ns,
                       const struct sonde_range *range)
{
    struct walk *walk = context;
    struct thread_state *state = SONDE_AT(walk->threads, event->thread->index);
    uint64_t duration_ns = event->time_ns - start_ns, done = 0;
    state->thread = event->thread;
    state->cpu = event->cpu;
    state->time_ns = start_ns;
    begin_range(walk, state, range->start);
    for (size_t i = 0; i < range->branches.count; i++) {
        const struct sonde_branch *branch = &range->branches.items[i];
        run(walk, state, branch->instructions - done);
        done = branch->instructions;
        state->time_ns = start_ns + duration_ns * done / range->instructions;
        take_branch(walk, state, branch);
    }
    run(walk, state, range->instructions - done);
    state->pc = range->end;
    state->time_ns = event->time_ns;
}

static void take_gap(void *context, const struct sonde_profile_thread *thread)
{
    struct walk *walk = context;
    end_calls(walk, SONDE_AT(walk->threads, thread->index), 0, false);
}

struct sonde_trace_totals sonde_walk_calls(struct sonde_profile *profile, sonde_call_visitor *visit,
                                           void *context)
{
    struct walk walk = {.profile = profile, .visit = visit, .context = context};
    struct sonde_trace_totals totals =
        sonde_walk_ranges(profile, &(struct sonde_range_visitor){take_range, take_gap, &walk});
    for (size_t i = 0; i < walk.threads.count; i++) {
        end_calls(&walk, &walk.threads.items[i], 0, false);
        free(walk.threads.items[i].calls.items);
        sonde_map_free(&walk.threads.items[i].open_counts);
    }
    free(walk.threads.items);
    return totals;
}
