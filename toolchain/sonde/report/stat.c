/* --stat: each thread's measured run time and counters. */
#include "sonde/report/report.h"

#include "analysis/cost.h"

#include <strings.h>

struct stat_table {
    SONDE_ARRAY(const struct sonde_profile_thread *) threads;
    SONDE_ARRAY(struct sonde_counter_total) counters; /* of every kind met, summed */
    uint64_t run_ns, overhead_ns;
};

static void add_counter(struct stat_table *table, const struct sonde_counter_total *counter)
{
    for (size_t i = 0; i < table->counters.count; i++) {
        if (strcmp(table->counters.items[i].name, counter->name) == 0) {
            table->counters.items[i].value += counter->value;
            return;
        }
    }
    SONDE_APPEND(table->counters, *counter);
}

static void add_thread(struct stat_table *table, const struct sonde_profile_thread *thread)
{
    SONDE_APPEND(table->threads, thread);
    table->run_ns += thread->run_ns;
    table->overhead_ns += thread->overhead_ns;
    for (size_t i = 0; i < thread->counter_count; i++)
        add_counter(table, &thread->counters[i]);
}

static int compare_threads(const void *first, const void *second)
{
    const struct sonde_profile_thread *a = *(const struct sonde_profile_thread *const *)first;
    const struct sonde_profile_thread *b = *(const struct sonde_profile_thread *const *)second;
    return a->run_ns != b->run_ns ? SONDE_COMPARE(b->run_ns, a->run_ns)
                                  : SONDE_COMPARE(a->index, b->index);
}

static void add_counter_cell(struct sheet *sheet, const struct sonde_profile_thread *thread,
                             const char *name, const char *heading)
{
    for (size_t i = 0; i < thread->counter_count; i++) {
        if (strcmp(thread->counters[i].name, name) == 0) {
            cell_count(sheet, name, heading, thread->counters[i].value);
            return;
        }
    }
    cell_absent(sheet, name, heading);
}

static const char *counter_heading(const char *name)
{
    static const char *const headings[] = {"Switches", "Faults", "Syscalls", "Instructions",
                                           "Cycles"};
    for (size_t i = 0; i < SONDE_COUNT(headings); i++) {
        if (strcasecmp(headings[i], name) == 0)
            return headings[i];
    }
    return "Other";
}

static void add_threads(const struct report *report, const struct stat_table *table)
{
    struct sheet *sheet = report->sheet;
    table_begin(sheet, "threads");
    for (size_t i = 0; i < table->threads.count; i++) {
        const struct sonde_profile_thread *thread = table->threads.items[i];
        if (!table_row(sheet))
            continue;
        cell_thread(report, thread);
        cell_time(sheet, "run_ns", "Run time", thread->run_ns);
        cell_time(sheet, "overhead_ns", "Profiler", thread->overhead_ns);
        cell_is_optional(sheet);
        for (size_t j = 0; j < table->counters.count; j++) {
            const char *name = table->counters.items[j].name;
            add_counter_cell(sheet, thread, name, counter_heading(name));
        }
    }
    table_end(sheet);
}

static void add_sums(struct sheet *sheet, const struct stat_table *table)
{
    struct sonde_output sentence;
    sonde_output_to_memory(&sentence);
    sheet_begin(sheet, "totals", '{');
    cell_time(sheet, "run_ns", NULL, table->run_ns);
    cell_time(sheet, "overhead_ns", NULL, table->overhead_ns);
    for (size_t i = 0; i < table->counters.count; i++) {
        const struct sonde_counter_total *counter = &table->counters.items[i];
        cell_count(sheet, counter->name, NULL, counter->value);
        sonde_put_format(&sentence, ", %s %s", sonde_count_figure(counter->value).text,
                         counter->name);
    }
    sheet_end(sheet, '}');
    sheet_gap(sheet);
    if (table->threads.count > 1)
        sheet_sentence(sheet, STYLE_PLAIN, "In all: %s%s.", sonde_time_figure(table->run_ns).text,
                       sonde_buffer_text(&sentence.buffer));
    sonde_output_discard(&sentence);
}

static bool has_cpu_counters(const struct stat_table *table)
{
    for (size_t i = 0; i < table->counters.count; i++) {
        const char *name = table->counters.items[i].name;
        if (strcmp(name, "instructions") == 0 || strcmp(name, "cycles") == 0)
            return true;
    }
    return false;
}

void show_stat(const struct report *report)
{
    const struct sonde_facts *facts = sonde_profile_facts(report->profile);
    struct stat_table table = {0};
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(report->profile, i)); i++) {
        if (thread->has_run_time && sonde_selects_thread(report->profile, thread))
            add_thread(&table, thread);
    }
    SONDE_SORT(table.threads, compare_threads);

    sonde_profile_rewind(report->profile, SONDE_EVERY_TYPE);
    while (sonde_profile_next(report->profile))
        continue;
    open_report(report, SONDE_EVERY_TYPE);
    add_threads(report, &table);
    add_sums(report->sheet, &table);
    if (!facts->has_run_time)
        sheet_sentence(report->sheet, STYLE_PLAIN, "This recording has no measured run times.");
    else if (!sonde_selects_whole_threads(report->profile))
        sheet_sentence(report->sheet, STYLE_WARNING,
                       "These are whole threads: only --pid, --tid and --name narrow them.");
    if (has_cpu_counters(&table) && facts->time_base != SONDE_TIME_INSTRUCTIONS)
        sheet_sentence(report->sheet, STYLE_WARNING,
                       "Off the instruction clock, an emulated CPU's instruction and cycle "
                       "counters are not exact.");
    free(table.threads.items);
    free(table.counters.items);
}
