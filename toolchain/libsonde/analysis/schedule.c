/* A switch ends one turn, and its duration says when the thread's next begins. */
#include "analysis/schedule.h"

#include "base/memory.h"

struct next_turn {
    uint64_t start_ns;
    uint32_t cpu;
    bool is_known, is_selected;
};

void sonde_walk_turns(struct sonde_profile *profile, sonde_turn_visitor *visit, void *context)
{
    SONDE_ARRAY(struct next_turn) next_turns = {0};
    SONDE_ARRAY(uint64_t) free_since_ns = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        struct next_turn *next = SONDE_AT(next_turns, event->thread->index);
        uint64_t *cpu_free_ns = SONDE_AT(free_since_ns, event->cpu);
        uint64_t start_ns = next->is_known ? next->start_ns : event->thread->start_ns;
        start_ns = SONDE_MIN(SONDE_MAX(start_ns, *cpu_free_ns), event->time_ns);
        if (event->is_selected)
            visit(context, &(struct sonde_turn){event->thread, event->command, event->cpu, start_ns,
                                                event->time_ns});
        *cpu_free_ns = event->time_ns;
        *next = (struct next_turn){event->time_ns + event->duration_ns,
                                   event->context_switch.resumed_cpu, event->has_duration,
                                   event->is_selected};
    }
    for (size_t i = 0; i < next_turns.count; i++) {
        const struct sonde_profile_thread *thread = sonde_profile_thread(profile, i);
        struct next_turn last = next_turns.items[i];
        if (last.is_known && last.is_selected)
            visit(context, &(struct sonde_turn){thread, thread->name, last.cpu, last.start_ns,
                                                SONDE_MAX(thread->end_ns, last.start_ns)});
    }
    free(next_turns.items);
    free(free_since_ns.items);
}
