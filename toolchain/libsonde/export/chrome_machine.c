/* Writes the tracks that belong to no thread: what each CPU ran, and the size of each heap. */
#include "export/chrome.h"

#include "analysis/heap.h"

/* A thread's present turn on a CPU. */
struct turn {
    uint64_t start_ns;
    uint32_t cpu;
    bool is_known, is_selected;
};

struct cpu {
    uint64_t free_since_ns;
    bool is_named;
};

struct schedule {
    struct sonde_chrome *chrome;
    SONDE_ARRAY(struct turn) turns; /* by thread */
    SONDE_ARRAY(struct cpu) cpus;
};

static void name_machine(struct sonde_chrome *chrome)
{
    sonde_chrome_put_name(chrome, "process_name",
                          (struct sonde_chrome_track){chrome->machine_pid, 0}, "Machine");
}

static void put_turn(struct schedule *schedule, const struct sonde_profile_thread *thread,
                     const char *command, struct turn turn, uint64_t end_ns)
{
    struct sonde_chrome *chrome = schedule->chrome;
    struct sonde_chrome_track track = {chrome->machine_pid, chrome->first_cpu_tid + turn.cpu};
    struct cpu *cpu = SONDE_AT(schedule->cpus, turn.cpu);
    if (!cpu->is_named) {
        char *name = sonde_format("CPU %u", turn.cpu);
        name_machine(chrome);
        sonde_chrome_put_name(chrome, "thread_name", track, name);
        free(name);
        cpu->is_named = true;
    }
    sonde_chrome_begin(chrome, 'X', "schedule", *command ? command : "[unknown]", track,
                       turn.start_ns);
    sonde_chrome_put_duration(chrome, end_ns - SONDE_MIN(turn.start_ns, end_ns));
    sonde_put_format(chrome->output, ",\"args\":{\"pid\":%lld,\"tid\":%lld}}",
                     (long long)thread->process->pid, (long long)thread->tid);
}

/* A switch ends one turn, and its duration says when the thread's next begins. */
static void follow_switch(struct schedule *schedule, const struct sonde_event *event)
{
    const struct sonde_profile_thread *thread = event->thread;
    struct turn *turn = SONDE_AT(schedule->turns, thread->index);
    uint64_t free_since_ns = SONDE_AT(schedule->cpus, event->cpu)->free_since_ns;
    turn->start_ns = SONDE_MAX(turn->is_known ? turn->start_ns : thread->start_ns, free_since_ns);
    turn->cpu = event->cpu;
    if (event->is_selected && !thread->is_idle)
        put_turn(schedule, thread, event->command, *turn, event->time_ns);
    schedule->cpus.items[event->cpu].free_since_ns = event->time_ns;
    *turn = (struct turn){event->time_ns + event->duration_ns, event->context_switch.resumed_cpu,
                          event->has_duration, event->is_selected};
}

void sonde_chrome_put_schedule(struct sonde_chrome *chrome)
{
    struct sonde_profile *profile = chrome->export->profile;
    uint64_t switches = SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH);
    if (!(chrome->export->types & switches))
        return;
    struct schedule schedule = {.chrome = chrome};
    sonde_profile_rewind(profile, switches);
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));)
        follow_switch(&schedule, event);
    for (size_t i = 0; i < schedule.turns.count; i++) {
        const struct sonde_profile_thread *thread = sonde_profile_thread(profile, i);
        struct turn last = schedule.turns.items[i];
        if (last.is_known && last.is_selected && !thread->is_idle)
            put_turn(&schedule, thread, thread->name, last, thread->end_ns);
    }
    free(schedule.turns.items);
    free(schedule.cpus.items);
}

struct heaps {
    struct sonde_chrome *chrome;
    uint64_t kernel_size;
    SONDE_ARRAY(uint64_t) sizes; /* by process */
};

static void change_heap(struct heaps *heaps, const struct sonde_block *block, uint64_t time_ns,
                        uint64_t change)
{
    struct sonde_chrome *chrome = heaps->chrome;
    bool is_kernel = block->type == SONDE_TYPE_KMALLOC;
    uint64_t *size =
        is_kernel ? &heaps->kernel_size : SONDE_AT(heaps->sizes, block->thread->process->index);
    struct sonde_chrome_track track = chrome->tracks.items[block->thread->index];
    if (is_kernel)
        track = (struct sonde_chrome_track){chrome->machine_pid, chrome->first_cpu_tid};
    *size += change;
    sonde_chrome_begin(chrome, 'C', "heap", is_kernel ? "kernel heap" : "heap", track, time_ns);
    sonde_put(chrome->output, ",\"args\":{\"bytes\":");
    sonde_put_unsigned(chrome->output, *size);
    sonde_put(chrome->output, "}}");
}

static void grow_heap(void *context, const struct sonde_block *block)
{
    change_heap(context, block, block->time_ns, block->size);
}

static void shrink_heap(void *context, const struct sonde_block *block)
{
    if (block->fate != SONDE_FATE_IN_USE)
        change_heap(context, block, block->end_ns, -block->size);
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
    struct heaps heaps = {.chrome = chrome};
    sonde_walk_heap(profile, weight.types,
                    &(struct sonde_heap_visitor){grow_heap, shrink_heap, &heaps});
    free(heaps.sizes.items);
}
