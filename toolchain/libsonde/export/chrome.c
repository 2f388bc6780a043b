/* Writes trace JSON: the tracks, and on each thread's its calls, spans, waits and instants. */
#include "export/chrome.h"

#include "base/map.h"
#include "export/naming.h"
#include "read/sonde_read.h"

/* JavaScript reads larger numbers inexactly. */
#define LARGEST_EXACT_NUMBER ((int64_t)1 << 53)

/* These are drawn by the other parts. */
#define SUMMARIZED_TYPES                                                     \
    (SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE) | SONDE_TYPE_BIT(SONDE_TYPE_MALLOC) | \
     SONDE_TYPE_BIT(SONDE_TYPE_FREE) | SONDE_TYPE_BIT(SONDE_TYPE_KMALLOC) |  \
     SONDE_TYPE_BIT(SONDE_TYPE_KFREE))

static void put_microseconds(struct sonde_output *output, const char *key, uint64_t nanoseconds)
{
    sonde_put(output, key);
    sonde_put_unsigned(output, nanoseconds / 1000);
    sonde_put_char(output, '.');
    sonde_put_padded(output, nanoseconds % 1000, 10, 3, '0');
}

void sonde_chrome_begin(struct sonde_chrome *chrome, char phase, const char *category,
                        const char *name, struct sonde_chrome_track track, uint64_t time_ns)
{
    struct sonde_output *output = chrome->output;
    sonde_put(output, chrome->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    chrome->has_events = true;
    sonde_put_char(output, phase);
    sonde_put_json_after(output, "\",\"cat\":", category);
    sonde_put_json_after(output, ",\"name\":", name);
    sonde_put(output, ",\"pid\":");
    sonde_put_signed(output, track.pid);
    sonde_put(output, ",\"tid\":");
    sonde_put_signed(output, track.tid);
    put_microseconds(output, ",\"ts\":", time_ns);
}

void sonde_chrome_put_duration(struct sonde_chrome *chrome, uint64_t duration_ns)
{
    put_microseconds(chrome->output, ",\"dur\":", duration_ns);
}

void sonde_chrome_put_name(struct sonde_chrome *chrome, const char *what,
                           struct sonde_chrome_track track, const char *name)
{
    sonde_chrome_begin(chrome, 'M', "__metadata", what, track, 0);
    sonde_put_json_after(chrome->output, ",\"args\":{\"name\":", *name ? name : "[unknown]");
    sonde_put(chrome->output, "}}");
}

/* An id that is used again, or that viewers cannot hold, is replaced by the next spare one. */
static int64_t unique_id(struct sonde_map *taken, int64_t wanted, int64_t *spare)
{
    if (wanted > INT32_MAX)
        wanted = (*spare)++;
    while ((*sonde_map_at(taken, (uint64_t)wanted))++)
        wanted = (*spare)++;
    return wanted;
}

static void assign_tracks(struct sonde_chrome *chrome)
{
    const struct sonde_profile *profile = chrome->export->profile;
    struct sonde_map pids = {0}, tids = {0};
    SONDE_ARRAY(int64_t) process_ids = {0};
    int64_t spare = 1000000000;
    const struct sonde_profile_process *process;
    for (size_t i = 0; (process = sonde_profile_process(profile, i)); i++) {
        int64_t pid = unique_id(&pids, sonde_exported_pid(process), &spare);
        SONDE_APPEND(process_ids, pid);
        sonde_chrome_put_name(chrome, "process_name", (struct sonde_chrome_track){pid, 0},
                              process->name);
    }
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(profile, i)); i++) {
        struct sonde_chrome_track track = {*SONDE_AT(process_ids, thread->process->index),
                                           unique_id(&tids, sonde_exported_tid(thread), &spare)};
        SONDE_APPEND(chrome->tracks, track);
        sonde_chrome_put_name(chrome, "thread_name", track, thread->name);
    }
    chrome->machine_pid = unique_id(&pids, INT64_MAX, &spare);
    chrome->first_cpu_tid = spare;
    free(process_ids.items);
    sonde_map_free(&pids);
    sonde_map_free(&tids);
}

static void put_value(struct sonde_output *output, const struct sonde_value *value)
{
    int64_t number = (int64_t)value->number;
    bool is_signed = value->kind == SONDE_VALUE_SIGNED;
    bool is_exact =
        number <= LARGEST_EXACT_NUMBER && number >= (is_signed ? -LARGEST_EXACT_NUMBER : 0);
    const char *quote = is_exact ? "" : "\"";
    /* JSON has no numbers for "inf" and "nan". */
    if (value->kind == SONDE_VALUE_REAL && !strchr(value->text, 'n'))
        sonde_put(output, value->text);
    else if (value->kind == SONDE_VALUE_TEXT || value->kind == SONDE_VALUE_REAL)
        sonde_put_json(output, value->text);
    else if (value->kind == SONDE_VALUE_BOOLEAN)
        sonde_put(output, number ? "true" : "false");
    else if (value->kind == SONDE_VALUE_ADDRESS)
        sonde_put_format(output, "\"0x%llx\"", (unsigned long long)number);
    else if (is_signed)
        sonde_put_format(output, "%s%lld%s", quote, (long long)number, quote);
    else
        sonde_put_format(output, "%s%llu%s", quote, (unsigned long long)number, quote);
}

static void put_arguments(struct sonde_chrome *chrome, const struct sonde_event *event)
{
    struct sonde_output *output = chrome->output;
    struct sonde_value values[SONDE_MOST_VALUES];
    size_t count = sonde_event_values(event, values);
    sonde_put(output, ",\"args\":{\"on cpu\":");
    sonde_put_unsigned(output, event->cpu);
    for (size_t i = 0; i < count; i++) {
        if (values[i].is_absent)
            continue;
        sonde_put_char(output, ',');
        sonde_put_json(output, values[i].name);
        sonde_put_char(output, ':');
        put_value(output, &values[i]);
    }
    if (event->stack) {
        const struct sonde_profile *profile = chrome->export->profile;
        uint32_t innermost = sonde_profile_stack(profile, event->stack).frame;
        sonde_put_json_after(
            output, ",\"in function\":", sonde_profile_frame(profile, innermost)->function->label);
    }
    sonde_put(output, "}}");
}

/* A record that stores its own duration is written when that is over. */
static bool is_at_its_end(enum sonde_type type)
{
    for (const struct sonde_type_field *field = sonde_type_row(type)->fields; field->name; field++)
        if (field->kind == SONDE_AS_DURATION)
            return !(field->traits & SONDE_DERIVED);
    return type == SONDE_TYPE_SIGNPOST;
}

static void put_event(struct sonde_chrome *chrome, const struct sonde_event *event,
                      const char *name)
{
    uint64_t start_ns = event->time_ns;
    bool is_the_cpus =
        event->type == SONDE_TYPE_INTERRUPT || event->type == SONDE_TYPE_INTERRUPTS_OFF;
    if (is_at_its_end(event->type) && event->has_duration)
        start_ns -= SONDE_MIN(event->duration_ns, start_ns);
    if (event->type == SONDE_TYPE_CONTEXT_SWITCH && event->has_duration)
        name = event->context_switch.is_blocked ? "blocked" : "preempted";
    sonde_chrome_begin(chrome, event->has_duration ? 'X' : 'I', sonde_type_names[event->type], name,
                       is_the_cpus ? sonde_chrome_interrupt_track(chrome, event->cpu)
                                   : chrome->tracks.items[event->thread->index],
                       start_ns);
    if (event->has_duration)
        sonde_chrome_put_duration(chrome, event->duration_ns);
    else
        sonde_put(chrome->output, ",\"s\":\"t\"");
    put_arguments(chrome, event);
}

/* A mark across all tracks. */
static void put_loss(struct sonde_chrome *chrome, const struct sonde_event *event)
{
    struct sonde_chrome_track track = {chrome->machine_pid, chrome->first_cpu_tid};
    sonde_chrome_begin(chrome, 'I', "lost", "events lost", track, event->time_ns);
    sonde_put(chrome->output, ",\"s\":\"g\"");
    put_arguments(chrome, event);
}

struct open_spans {
    struct sonde_event *items;
    size_t count, capacity;
};

/* A span is written whole at its end. True if this is its beginning. */
static bool holds_back(struct open_spans *open, const struct sonde_event *event)
{
    if (event->type != SONDE_TYPE_SIGNPOST || event->signpost.phase == SONDE_PHASE_INSTANT)
        return false;
    if (event->signpost.phase == SONDE_PHASE_BEGIN) {
        SONDE_APPEND(*open, *event);
        return true;
    }
    for (size_t i = open->count; i-- > 0;) {
        if (open->items[i].thread == event->thread &&
            open->items[i].signpost.name == event->signpost.name) {
            memmove(&open->items[i], &open->items[i + 1], (--open->count - i) * sizeof *event);
            break;
        }
    }
    return false;
}

static void put_events(struct sonde_chrome *chrome)
{
    struct sonde_profile *profile = chrome->export->profile;
    struct sonde_buffer name = {0};
    struct open_spans open = {0};
    sonde_profile_rewind(profile, (chrome->export->types | SONDE_TYPE_BIT(SONDE_TYPE_LOST)) &
                                      ~SUMMARIZED_TYPES);
    const struct sonde_event *event;
    while (!chrome->output->failure && (event = sonde_profile_next(profile))) {
        if (event->type == SONDE_TYPE_LOST)
            put_loss(chrome, event);
        else if (!holds_back(&open, event))
            put_event(chrome, event, sonde_event_name(profile, event, &name));
    }
    /* What never ended shows as an instant. */
    for (size_t i = 0; i < open.count; i++)
        put_event(chrome, &open.items[i], open.items[i].signpost.name);
    free(open.items);
    sonde_buffer_free(&name);
}

/* A thread's exact totals, at its end. */
static void put_counters(struct sonde_chrome *chrome, const struct sonde_profile_thread *thread)
{
    struct sonde_output *output = chrome->output;
    sonde_chrome_begin(chrome, 'I', "counters", "thread totals",
                       chrome->tracks.items[thread->index], thread->end_ns);
    sonde_put(output, ",\"s\":\"t\",\"args\":{\"run_ns\":");
    sonde_put_unsigned(output, thread->run_ns);
    for (size_t i = 0; i < thread->counter_count; i++) {
        sonde_put_char(output, ',');
        sonde_put_json(output, thread->counters[i].name);
        sonde_put_char(output, ':');
        sonde_put_unsigned(output, thread->counters[i].value);
    }
    sonde_put(output, "}}");
}

bool sonde_export_chrome(const struct sonde_export *export, struct sonde_output *output,
                         struct sonde_error *error)
{
    (void)error;
    struct sonde_chrome chrome = {.export = export, .output = output};
    sonde_put(output, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    assign_tracks(&chrome);
    sonde_chrome_put_samples(&chrome);
    put_events(&chrome);
    sonde_chrome_put_schedule(&chrome);
    sonde_chrome_put_wakeups(&chrome);
    sonde_chrome_put_heaps(&chrome);
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(export->profile, i)); i++)
        if (thread->has_run_time && !sonde_profile_filter(export->profile))
            put_counters(&chrome, thread);
    sonde_put(output, "\n]}\n");
    free(chrome.tracks.items);
    free(chrome.is_interrupt_track_named.items);
    return true;
}
