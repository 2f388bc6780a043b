/* Writes the tracks that belong to no thread: what each CPU ran, its interrupts, and the size of
 * each heap. */
#include "export/chrome.h"

#include "analysis/heap.h"
#include "analysis/schedule.h"

struct schedule {
    struct sonde_chrome *chrome;
    SONDE_ARRAY(bool) is_cpu_named;
};

static void name_machine(struct sonde_chrome *chrome)
{
    sonde_chrome_put_name(chrome, "process_name",
                          (struct sonde_chrome_track){chrome->machine_pid, 0}, "Machine");
}

struct sonde_chrome_track sonde_chrome_interrupt_track(struct sonde_chrome *chrome, uint32_t cpu)
{
    unsigned cpu_count = sonde_profile_facts(chrome->export->profile)->cpu_count;
    struct sonde_chrome_track track = {chrome->machine_pid,
                                       chrome->first_cpu_tid + cpu_count + cpu};
    bool *is_named = SONDE_AT(chrome->is_interrupt_track_named, cpu);
    if (!*is_named) {
        char *name = sonde_format("CPU %u interrupts", cpu);
        name_machine(chrome);
        sonde_chrome_put_name(chrome, "thread_name", track, name);
        free(name);
        *is_named = true;
    }
    return track;
}

static void put_turn(void *context, const struct sonde_turn *turn)
{
    struct schedule *schedule = context;
    struct sonde_chrome *chrome = schedule->chrome;
    struct sonde_chrome_track track = {chrome->machine_pid, chrome->first_cpu_tid + turn->cpu};
    bool *is_named = SONDE_AT(schedule->is_cpu_named, turn->cpu);
    if (!*is_named) {
        char *name = sonde_format("CPU %u", turn->cpu);
        name_machine(chrome);
        sonde_chrome_put_name(chrome, "thread_name", track, name);
        free(name);
        *is_named = true;
    }
    sonde_chrome_begin(chrome, 'X', "schedule", *turn->command ? turn->command : "[unknown]", track,
                       turn->start_ns);
    sonde_chrome_put_duration(chrome, turn->end_ns - turn->start_ns);
    sonde_put_format(chrome->output, ",\"args\":{\"pid\":%lld,\"tid\":%lld}}",
                     (long long)turn->thread->process->pid, (long long)turn->thread->tid);
}

void sonde_chrome_put_schedule(struct sonde_chrome *chrome)
{
    struct schedule schedule = {.chrome = chrome};
    if (chrome->export->types & SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH))
        sonde_walk_turns(chrome->export->profile, put_turn, &schedule);
    free(schedule.is_cpu_named.items);
}

static void put_heap_size(void *context, const struct sonde_block *block, size_t heap,
                          uint64_t time_ns, uint64_t size)
{
    struct sonde_chrome *chrome = context;
    struct sonde_chrome_track track = chrome->tracks.items[block->thread->index];
    if (heap == 0)
        track = (struct sonde_chrome_track){chrome->machine_pid, chrome->first_cpu_tid};
    sonde_chrome_begin(chrome, 'C', "heap", heap == 0 ? "kernel heap" : "heap", track, time_ns);
    sonde_put(chrome->output, ",\"args\":{\"bytes\":");
    sonde_put_unsigned(chrome->output, size);
    sonde_put(chrome->output, "}}");
}

void sonde_chrome_put_heaps(struct sonde_chrome *chrome)
{
    struct sonde_profile *profile = chrome->export->profile;
    struct sonde_weight weight = sonde_weights[SONDE_WEIGHT_ALLOCATED];
    weight.types &= chrome->export->types;
    if (!sonde_has_weight(profile, &weight))
        return;
    if (sonde_profile_facts(profile)->events[SONDE_TYPE_KMALLOC])
        name_machine(chrome);
    sonde_walk_heap_sizes(profile, weight.types, put_heap_size, chrome);
}
