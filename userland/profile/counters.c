/* --stat, which adds up the recording's readings of each thread, and --sample-on. */
#include "profile.h"
#include <err.h>
#include <inttypes.h>
#include <sonde/read/sonde_read.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_SIZE = 32
};

struct thread {
    struct thread *next;
    uint64_t pid, tid;
    uint64_t last[SONDE_RUN_TIME_FIELDS], total[SONDE_RUN_TIME_FIELDS];
};

void set_sample_source(const char *text)
{
    static const char *const sources[] = {"instructions", "cycles", NULL};
    char name[LABEL_SIZE];
    size_t size = strcspn(text, ":");

    snprintf(name, sizeof name, "%.*s", (int)size, text);
    request.options.sample_source =
        SONDE_ON_INSTRUCTIONS + parse_choice("--sample-on", name, sources);
    if (!text[size])
        fail("--sample-on needs a period, as in %s:100000", name);
    request.options.sample_period =
        parse_number("the period", text + size + 1, SONDE_MIN_SAMPLE_PERIOD, UINT32_MAX);
}

static struct thread *find_thread(struct thread **link, const struct sonde_record *reading)
{
    while (*link && ((*link)->pid != reading->pid || (*link)->tid != reading->tid))
        link = &(*link)->next;
    if (*link)
        return *link;
    if (!(*link = calloc(1, sizeof **link)))
        fail("out of memory");
    (*link)->pid = reading->pid;
    (*link)->tid = reading->tid;
    /* What came before a thread's first reading is not known. */
    for (unsigned i = 0; i < SONDE_RUN_TIME_FIELDS; i++)
        (*link)->last[i] = sonde_field(reading, i);
    return *link;
}

static void add_reading(struct thread *thread, const struct sonde_record *reading,
                        struct thread *all)
{
    for (unsigned i = SONDE_RUN_TIME_TICKS; i < SONDE_RUN_TIME_FIELDS; i++) {
        uint64_t value = sonde_field(reading, i);
        if (!sonde_field(reading, SONDE_RUN_TIME_IS_BASELINE)) {
            thread->total[i] += value - thread->last[i];
            all->total[i] += value - thread->last[i];
        }
        thread->last[i] = value;
    }
}

static void print_row(const char *label, const uint64_t *total, bool has_pmu)
{
    uint64_t run = total[SONDE_RUN_TIME_TICKS], own = total[SONDE_RUN_TIME_OWN_TICKS];
    fprintf(stderr, "%-12s %14" PRIu64, label, run > own ? run - own : 0);
    for (unsigned i = SONDE_RUN_TIME_SWITCHES; i < SONDE_RUN_TIME_INSTRUCTIONS; i++)
        fprintf(stderr, " %9" PRIu64, total[i]);
    for (unsigned i = SONDE_RUN_TIME_INSTRUCTIONS; has_pmu && i < SONDE_RUN_TIME_FIELDS; i++)
        fprintf(stderr, " %14" PRIu64, total[i]);
    fputs("\n", stderr);
}

static const char *remark(const struct sonde_source *source, bool has_pmu)
{
    if (!has_pmu)
        return "This CPU has no PMU: no instructions or cycles, only the kernel's software counts.";
    if (sonde_field(&source->summary, SONDE_SUMMARY_CLOCK) == SONDE_CLOCK_INSTRUCTIONS)
        return "Instructions and cycles are those of user mode, exact on the instruction clock.";
    return "Instructions and cycles are those of user mode, and not exact off the instruction "
           "clock.";
}

void print_counters(struct sonde_source *source)
{
    struct thread all = {0};
    bool has_pmu = false;

    source->rewind(source, SONDE_SET_OF(SONDE_RECORD_RUN_TIME));
    for (const struct sonde_record *reading; (reading = source->next(source));) {
        has_pmu |= sonde_has_field(reading, SONDE_RUN_TIME_INSTRUCTIONS);
        if (reading->pid != 0)
            add_reading(find_thread(&all.next, reading), reading, &all);
    }
    fprintf(stderr, "%-12s %14s %9s %9s %9s%s\n", "pid/tid", "time (ns)", "switches", "faults",
            "syscalls", has_pmu ? "   instructions         cycles" : "");
    for (const struct thread *thread = all.next; thread; thread = thread->next) {
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "%" PRIu64 "/%" PRIu64, thread->pid, thread->tid);
        print_row(label, thread->total, has_pmu);
    }
    if (all.next && all.next->next)
        print_row("all", all.total, has_pmu);
    fprintf(stderr, "%s\n", remark(source, has_pmu));
    if (source->lost[SONDE_RECORD_RUN_TIME])
        warnx("some readings were lost, so these counts may be too low");
    for (struct thread *thread; (thread = all.next); free(thread))
        all.next = thread->next;
}
