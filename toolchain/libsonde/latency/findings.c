/* Gathers the figures of the reports on interrupts, wake-ups and locks by name. */
#include "latency/findings.h"

#include "latency/interrupts.h"
#include "latency/locks.h"
#include "latency/wakeups.h"

#define MEASURE(constant, word, unit, named, types, adds_up) \
    {word, SONDE_UNIT_##unit, named, types, adds_up},

const struct sonde_latency_measure sonde_latency_measures[] = {SONDE_LATENCY_MEASURES(MEASURE)};

/* A key is the measure's letter, and then the name. */
static void add(struct sonde_findings *findings, int measure, const char *name, uint64_t amount,
                uint64_t unknown)
{
    char *key = sonde_format("%c%s", 'a' + measure, name);
    uint32_t id = sonde_intern(&findings->keys, key, strlen(key));
    free(key);
    struct sonde_finding *finding = SONDE_AT(*findings, id);
    finding->measure = &sonde_latency_measures[measure];
    finding->name = findings->keys.items[id].text + 1;
    finding->amount = sonde_join_amounts(finding->measure, finding->amount, amount);
    finding->unknown += unknown;
}

const struct sonde_finding *sonde_same_finding(const struct sonde_findings *findings,
                                               const struct sonde_finding *other)
{
    const char *key = other->name - 1;
    uint32_t id = sonde_interner_find(&findings->keys, key, strlen(key));
    return id < findings->count ? &findings->items[id] : NULL;
}

static void add_interrupts(struct sonde_findings *findings, struct sonde_profile *profile)
{
    struct sonde_handler_totals handlers = sonde_total_interrupts(profile);
    for (size_t i = 0; i < handlers.count; i++) {
        const struct sonde_handler_total *row = &handlers.items[i];
        uint64_t unknown = row->count - row->measured;
        add(findings, SONDE_OF_HANDLER_COUNT, row->name.text, row->count, 0);
        add(findings, SONDE_OF_HANDLER_TOTAL, row->name.text, row->total, unknown);
        add(findings, SONDE_OF_HANDLER_MEDIAN, row->name.text, row->median, unknown);
        add(findings, SONDE_OF_HANDLER_WORST, row->name.text, row->worst, unknown);
    }
    free(handlers.items);
    struct sonde_masked_totals sections = sonde_total_masked_sections(profile);
    if (sections.count > 0)
        add(findings, SONDE_OF_MASKED_WORST, "", sections.items[0].longest_ns, 0);
    free(sections.items);
}

static void add_wakeups(struct sonde_findings *findings, struct sonde_profile *profile)
{
    struct sonde_wakeup_totals totals = sonde_total_wakeups(profile);
    for (size_t i = 0; i < totals.count; i++) {
        const struct sonde_wakeup_total *total = &totals.items[i];
        const char *name = total->worst.thread->name;
        add(findings, SONDE_OF_DELAY_MEDIAN, name, sonde_percentile(&total->delays, 50),
            total->unknown);
        add(findings, SONDE_OF_DELAY_WORST, name, total->delays.most, total->unknown);
    }
    sonde_wakeup_totals_free(&totals);
}

/* Without a holder there can be no cycle, and without priorities no inversion, to be seen. */
static void add_locks(struct sonde_findings *findings, struct sonde_profile *profile)
{
    struct sonde_lock_totals totals = sonde_total_locks(profile);
    bool has_holders = false;
    for (size_t i = 0; i < totals.locks.count; i++) {
        const struct sonde_lock_total *total = &totals.locks.items[i];
        struct sonde_label name = sonde_lock_label(&total->lock);
        add(findings, SONDE_OF_LOCK_WAITED, name.text, total->waits.sum, total->unknown_waits);
        add(findings, SONDE_OF_LOCK_WORST_WAIT, name.text, total->waits.most, total->unknown_waits);
        if (total->holds.count > 0)
            add(findings, SONDE_OF_LOCK_WORST_HOLD, name.text, total->holds.most, 0);
        has_holders |= total->holds.count > 0;
    }
    uint64_t inversions = 0;
    for (size_t i = 0; i < totals.inversions.count; i++)
        inversions += totals.inversions.items[i].count;
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    if (has_holders && facts->events[SONDE_TYPE_PRIORITY] &&
        facts->enabled_types & SONDE_BIT_OF(CONTEXT_SWITCH))
        add(findings, SONDE_OF_INVERSIONS, "", inversions, 0);
    if (has_holders)
        add(findings, SONDE_OF_DEADLOCKS, "", totals.deadlocks.count, 0);
    sonde_lock_totals_free(&totals);
}

struct sonde_findings sonde_find_latencies(struct sonde_profile *profile)
{
    const uint64_t *events = sonde_profile_facts(profile)->events;
    struct sonde_findings findings = {0};
    if (events[SONDE_TYPE_INTERRUPT] || events[SONDE_TYPE_INTERRUPTS_OFF])
        add_interrupts(&findings, profile);
    if (events[SONDE_TYPE_WAKEUP])
        add_wakeups(&findings, profile);
    if (events[SONDE_TYPE_LOCK])
        add_locks(&findings, profile);
    return findings;
}

void sonde_findings_free(struct sonde_findings *findings)
{
    free(findings->items);
    sonde_interner_free(&findings->keys);
}
