/* --by process, thread or cpu. */
#include "sonde/report/report.h"

#include "analysis/paths.h"
#include "base/map.h"

struct owner {
    const struct sonde_profile_thread *thread; /* of its first event */
    const char *command;
    uint32_t index;
    uint64_t amount, in_kernel;
};

struct owners {
    const struct report *report;
    SONDE_ARRAY(struct owner) all;
    struct sonde_interner keys; /* its ids are places in `all` */
    struct sonde_totals whole;  /* only its sums */
};

static void add_event(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct owners *owners = context;
    const struct report *report = owners->report;
    uint32_t index = report->grouping == BY_PROCESS  ? event->process->index
                     : report->grouping == BY_THREAD ? event->thread->index
                                                     : event->cpu;
    /* A process that execs is another program from then on. */
    const char *command = report->grouping == BY_CPU ? NULL : event->command;
    const uintptr_t key[] = {index, (uintptr_t)command};
    uint32_t id = sonde_intern(&owners->keys, key, sizeof key);
    struct owner *owner = SONDE_AT(owners->all, id);
    if (!owner->thread)
        *owner = (struct owner){.thread = event->thread, .command = command, .index = index};
    owner->amount += amount;
    if (event->stack && sonde_innermost_function(report->profile, event->stack)->is_kernel)
        owner->in_kernel += amount;
    owners->whole.amount += amount;
    owners->whole.events += event->count;
}

static int compare_owners(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;
    if (a->amount != b->amount)
        return SONDE_COMPARE(b->amount, a->amount);
    return a->index != b->index || !a->command ? SONDE_COMPARE(a->index, b->index)
                                               : strcmp(a->command, b->command);
}

static void add_identity(const struct report *report, const struct owner *owner)
{
    struct sonde_profile_thread thread = *owner->thread;
    struct sonde_profile_process process = *thread.process;
    if (thread.name == process.name)
        thread.name = owner->command;
    process.name = owner->command;
    if (report->grouping == BY_CPU)
        cell_count(report->sheet, "cpu", "CPU", owner->index);
    else if (report->grouping == BY_THREAD)
        cell_thread(report, &thread);
    else
        cell_process(report, &process);
}

void show_owners(const struct report *report)
{
    static const char *const keys[] = {"processes", "threads", "cpus"};
    struct sheet *sheet = report->sheet;
    struct owners owners = {.report = report};
    sonde_weigh(report->profile, &report->weight, add_event, &owners);
    SONDE_SORT(owners.all, compare_owners);

    open_weighted_report(report, owners.whole.amount);
    table_begin(sheet, keys[report->grouping - BY_PROCESS]);
    for (size_t i = 0; i < owners.all.count; i++) {
        const struct owner *owner = &owners.all.items[i];
        if (!table_row(sheet))
            continue;
        cell_weight_share(report, "share", "error", "Share", owner->amount, &owners.whole);
        cell_report_weight(report, "total", owner->amount);
        cell_share(sheet, "kernel_share", "In kernel",
                   sonde_share(owner->in_kernel, owner->amount));
        add_identity(report, owner);
    }
    table_end(sheet);
    sonde_interner_free(&owners.keys);
    free(owners.all.items);
}
