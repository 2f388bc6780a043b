/* Works out the threads' turns on the CPUs. A switch or an exit ends a turn, and a switch's
 * duration says when the thread's next one begins. */
#include "analysis/schedule.h"

#include "base/memory.h"

struct next_turn {
    uint64_t start_ns;
    uint32_t cpu;
    bool is_known, is_selected;
};

struct cpu {
    uint64_t free_since_ns;
    int64_t next_tid; /* to which it switched then */
    bool has_next;
};

struct schedule {
    SONDE_ARRAY(struct next_turn) next_turns; /* by thread */
    SONDE_ARRAY(struct cpu) cpus;
    sonde_turn_visitor *visit;
    void *context;
};

static void end_turn(struct schedule *schedule, const struct sonde_event *event)
{
    struct next_turn *next = SONDE_AT(schedule->next_turns, event->thread->index);
    struct cpu *cpu = SONDE_AT(schedule->cpus, event->cpu);
    uint64_t start_ns = next->is_known ? next->start_ns : event->thread->start_ns;
    start_ns = SONDE_MIN(SONDE_MAX(start_ns, cpu->free_since_ns), event->time_ns);
    if (event->is_selected && !event->thread->is_idle)
        schedule->visit(schedule->context,
                        &(struct sonde_turn){event->thread, event->command, event->cpu, start_ns,
                                             event->time_ns});
    *next = (struct next_turn){0};
    *cpu = (struct cpu){.free_since_ns = event->time_ns};
    if (event->type == SONDE_TYPE_CONTEXT_SWITCH) {
        *next = (struct next_turn){event->time_ns + event->duration_ns,
                                   event->context_switch.resumed_cpu, event->has_duration,
                                   event->is_selected};
        *cpu = (struct cpu){event->time_ns, event->context_switch.next_tid, true};
    }
}

/* Of a thread that is running when the recording ends, perhaps for the first time. */
static void end_last_turn(struct schedule *schedule, const struct sonde_profile_thread *thread,
                          bool is_all_selected)
{
    struct next_turn last = *SONDE_AT(schedule->next_turns, thread->index);
    for (uint32_t i = 0; i < schedule->cpus.count && !last.is_known; i++) {
        const struct cpu *cpu = &schedule->cpus.items[i];
        if (cpu->has_next && cpu->next_tid == thread->tid && cpu->free_since_ns < thread->end_ns)
            last = (struct next_turn){cpu->free_since_ns, i, true, is_all_selected};
    }
    if (last.is_known && last.is_selected && !thread->is_idle)
        schedule->visit(schedule->context,
                        &(struct sonde_turn){thread, thread->name, last.cpu, last.start_ns,
                                             SONDE_MAX(thread->end_ns, last.start_ns)});
}

void sonde_walk_turns(struct sonde_profile *profile, sonde_turn_visitor *visit, void *context)
{
    uint64_t switches = SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH);
    if (!(sonde_profile_facts(profile)->enabled_types & switches))
        return;
    struct schedule schedule = {.visit = visit, .context = context};
    sonde_profile_rewind(profile, switches | SONDE_TYPE_BIT(SONDE_TYPE_THREAD_EXIT));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));)
        end_turn(&schedule, event);
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(profile, i)); i++)
        end_last_turn(&schedule, thread, !sonde_profile_filter(profile));
    free(schedule.next_turns.items);
    free(schedule.cpus.items);
}
