/* Gathers the stacks that came with a run's ending, and those that its events imply. */
#include "model/crash.h"

#include "base/output.h"
#include "base/text.h"
#include "model/profile.h"

#include <inttypes.h>

enum {
    LAST_EVENTS = 5,
    LAST_SAMPLES = 3,
    SHOWN_FIELDS = 3,
    MOST_LAST_STACKS = 4096,
};

struct wait {
    uint32_t stack, cpu;
    bool is_waiting, is_blocked;
};

static const char *describe_fields(struct sonde_profile *profile, const struct sonde_event *event)
{
    struct sonde_value values[SONDE_MOST_VALUES];
    struct sonde_output text;
    sonde_output_to_memory(&text);
    for (size_t i = 0, shown = 0, count = sonde_event_values(event, values);
         i < count && shown < SHOWN_FIELDS; i++) {
        const struct sonde_value *value = &values[i];
        if (value->is_absent || (value->kind == SONDE_VALUE_BOOLEAN && !value->number))
            continue;
        sonde_put_format(&text, "%s%s=", shown++ ? " " : "", value->name);
        if (value->kind == SONDE_VALUE_TEXT || value->kind == SONDE_VALUE_REAL)
            sonde_put(&text, value->text);
        else if (value->kind == SONDE_VALUE_ADDRESS)
            sonde_put_format(&text, "0x%" PRIx64, value->number);
        else if (value->kind == SONDE_VALUE_SIGNED)
            sonde_put_signed(&text, (int64_t)value->number);
        else
            sonde_put_unsigned(&text, value->number);
    }
    const char *kept = sonde_keep_text(profile, sonde_buffer_text(&text.buffer), text.buffer.count);
    sonde_output_discard(&text);
    return kept;
}

static void add_event(struct sonde_profile *profile, const struct sonde_event *event,
                      struct sonde_crash *crash)
{
    const struct sonde_frame *const *frames;
    size_t count = sonde_profile_frames(profile, event->stack, &frames), first = 0;
    while (first + 1 < count && sonde_starts_with(frames[first]->function->name, "sonde_"))
        first++;
    SONDE_APPEND(crash->events, (struct sonde_last_event){
                                    event->time_ns, event->cpu, sonde_type_names[event->type],
                                    describe_fields(profile, event), count ? frames[first] : NULL});
}

/* A kernel that spins after its end is sampled on, so a run in one function counts once. */
static void add_sample(struct sonde_profile *profile, const struct sonde_event *event,
                       struct sonde_crash *crash)
{
    const struct sonde_frame *frame =
        event->stack
            ? sonde_profile_frame(profile, sonde_profile_stack(profile, event->stack).frame)
            : NULL;
    const char *type = sonde_type_names[SONDE_TYPE_SAMPLE];
    struct sonde_last_event *events = crash->events.items;
    size_t count = 0, oldest = 0;
    for (size_t i = crash->events.count; frame && i-- > 0;) {
        if (events[i].type != type)
            continue;
        if (events[i].cpu == event->cpu && events[i].frame->function == frame->function &&
            count == 0)
            return;
        count++;
        oldest = i;
    }
    if (count == LAST_SAMPLES)
        memmove(events + oldest, events + oldest + 1,
                (--crash->events.count - oldest) * sizeof *events);
    if (frame)
        SONDE_APPEND(crash->events,
                     (struct sonde_last_event){event->time_ns, event->cpu, type, "", frame});
}

static void add_wait(struct sonde_profile *profile, size_t thread, struct wait wait,
                     struct sonde_crash *crash)
{
    const struct sonde_frame *const *frames;
    unsigned flags = sonde_profile_stack(profile, wait.stack).flags;
    struct sonde_last_stack stack = {.role = SONDE_LAST_OF_THREAD,
                                     .cpu = wait.cpu,
                                     .thread = sonde_profile_thread(profile, thread),
                                     .note = wait.is_blocked ? "blocked" : "ready to run",
                                     .is_cut = flags & SONDE_STACK_IS_CUT,
                                     .is_broken = flags & SONDE_STACK_IS_BROKEN};
    for (size_t i = 0, count = sonde_profile_frames(profile, wait.stack, &frames); i < count; i++)
        SONDE_APPEND(stack.frames, frames[i]);
    SONDE_APPEND(crash->stacks, stack);
}

/* What was sampled or traced from outside has no order worth showing. */
static bool is_from_port(const struct sonde_profile *profile)
{
    return profile->facts.sampler != SONDE_SAMPLER_DEBUGGER &&
           !(sonde_field(&profile->source->summary, SONDE_DESCRIBE_FLAGS) & SONDE_HAS_EXACT_STACKS);
}

/* A thread waits if its last event was a switch away from it, and no switch came back. */
static void walk_events(struct sonde_profile *profile, struct sonde_crash *crash)
{
    struct wait *waits = sonde_allocate(profile->threads.count + 1, sizeof *waits);
    uint64_t left = profile->facts.total_events - profile->facts.events[SONDE_TYPE_SAMPLE];
    bool has_port = is_from_port(profile);
    sonde_profile_rewind(profile,
                         has_port ? SONDE_EVERY_TYPE & ~SONDE_TYPE_BIT(SONDE_TYPE_LOST) : 0);
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        bool is_switch = event->type == SONDE_TYPE_CONTEXT_SWITCH;
        if (is_switch || event->stack || event->type == SONDE_TYPE_THREAD_EXIT)
            waits[event->thread->index] = (struct wait){
                event->stack, event->cpu,
                is_switch && !event->has_duration && !event->context_switch.has_exited,
                is_switch && event->context_switch.is_blocked};
        if (event->type == SONDE_TYPE_SAMPLE)
            add_sample(profile, event, crash);
        else if (left-- <= LAST_EVENTS && crash->events.count < LAST_EVENTS + LAST_SAMPLES)
            add_event(profile, event, crash);
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct sonde_profile_thread *thread = sonde_profile_thread(profile, i);
        if (waits[i].is_waiting && !thread->is_idle && !thread->process->has_exited)
            add_wait(profile, i, waits[i], crash);
    }
    free(waits);
}

static struct model_thread *find_thread(const struct sonde_profile *profile,
                                        const struct sonde_record *record)
{
    struct model_thread *in_process = NULL;
    for (size_t i = profile->threads.count; i-- > 0;) {
        struct model_thread *thread = profile->threads.items[i];
        if ((uint64_t)thread->shown.process->pid != record->pid)
            continue;
        if ((uint64_t)thread->shown.tid == record->tid)
            return thread;
        in_process = in_process ? in_process : thread;
    }
    return in_process;
}

/* After a walk, every process is still mapped as it was at the end. */
static void read_marks(struct sonde_profile *profile, struct sonde_crash *crash)
{
    struct sonde_source *source = profile->source;
    struct sonde_last_stack *stack = NULL;
    const struct model_space no_space = {0}, *user_space = &no_space;
    source->rewind(source, SONDE_SET_OF(SONDE_RECORD_LAST_STACK) |
                               SONDE_SET_OF(SONDE_RECORD_LAST_FRAME) | SONDE_IN_OUTLINE);
    for (const struct sonde_record *record;
         crash->stacks.count < MOST_LAST_STACKS && (record = source->next(source));) {
        if (record->type == SONDE_RECORD_LAST_STACK) {
            struct model_thread *thread = find_thread(profile, record);
            uint64_t role = sonde_field(record, 0), end = sonde_field(record, 2);
            user_space = thread ? sonde_space_of(profile, model_process_of(thread)) : &no_space;
            stack = SONDE_PUSH(crash->stacks);
            *stack = (struct sonde_last_stack){
                .role = (enum sonde_last_role)role,
                .cpu = (unsigned)sonde_field(record, 1),
                .thread = thread && role == SONDE_LAST_OF_THREAD &&
                                  (uint64_t)thread->shown.tid == record->tid && record->tid
                              ? &thread->shown
                              : NULL,
                .note = sonde_keep_text(profile, record->text.bytes, record->text.size),
                .is_cut = end & SONDE_WALK_CUT,
                .is_broken = end & SONDE_WALK_BAD_POINTER};
        } else if (record->type == SONDE_RECORD_LAST_FRAME && stack &&
                   stack->frames.count < SONDE_DEEPEST_STACK) {
            bool is_kernel = sonde_field(record, 1) & SONDE_IN_KERNEL;
            struct model_site site = {.profile = profile,
                                      .space =
                                          is_kernel ? sonde_space_of(profile, NULL) : user_space,
                                      .is_kernel = is_kernel};
            const struct sonde_frame *frame = sonde_frame_at(
                &site, sonde_field(record, 0), sonde_field(record, 1) & SONDE_IS_RETURN);
            SONDE_APPEND(stack->frames, frame);
        }
    }
}

struct sonde_crash sonde_read_crash(struct sonde_profile *profile)
{
    struct sonde_crash crash = {0};
    if (!profile->source)
        return crash;
    walk_events(profile, &crash);
    read_marks(profile, &crash);
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
    return crash;
}

void sonde_crash_free(struct sonde_crash *crash)
{
    for (size_t i = 0; i < crash->stacks.count; i++)
        free(crash->stacks.items[i].frames.items);
    free(crash->stacks.items);
    free(crash->events.items);
}

char *sonde_describe_ending(const struct sonde_facts *facts)
{
    static const char *const phrases[] = {
        [SONDE_ENDING_UNKNOWN] = "the recording does not say how its run ended",
        [SONDE_ENDING_HALT] = "the kernel halted",
        [SONDE_ENDING_EXPECTED] = "the run ended at its last --expect",
        [SONDE_ENDING_STOPPED] = "the run was stopped",
        [SONDE_ENDING_INTERRUPTED] = "the run was interrupted",
        [SONDE_ENDING_TIMEOUT] = "the run timed out",
        [SONDE_ENDING_RESET] = "the machine reset",
        [SONDE_ENDING_FAILURE] = "the run failed",
        [SONDE_ENDING_PANIC] = "the kernel panicked",
        [SONDE_ENDING_FAULT] = "the kernel died of a fault",
        [SONDE_ENDING_TRIPLE_FAULT] = "the machine reset on a triple fault",
        [SONDE_ENDING_LOCKUP] = "the CPU went into lockup",
    };
    if (facts->ending == SONDE_ENDING_EXIT)
        return sonde_format("the run ended with status %d", facts->exit_status);
    return sonde_format("%s%s%s", phrases[facts->ending], *facts->ending_cause ? ": " : "",
                        facts->ending_cause);
}

const char *sonde_ending_name(enum sonde_ending ending)
{
    return sonde_word_for(sonde_type_row(SONDE_RECORD_ENDING)->fields, ending);
}
