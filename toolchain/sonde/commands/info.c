/* sonde info: what a recording is, and what it holds. */
#include "analysis/counted.h"
#include "analysis/figures.h"
#include "analysis/trust.h"
#include "model/crash.h"
#include "read/sonde_read.h"
#include "sonde/input.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LISTED_PROCESSES = 20,
    LONGEST_LINE = 512
};

static bool wants_json;

static const char *const sampler_names[] = {
    [SONDE_SAMPLER_UNKNOWN] = "unknown", [SONDE_SAMPLER_NMI] = "nmi",
    [SONDE_SAMPLER_TIMER] = "timer",     [SONDE_SAMPLER_DEBUGGER] = "debugger",
    [SONDE_SAMPLER_COUNTER] = "counter",
};

/* Those that occur or were asked for. Mapping, process and thread events are never asked for. */
static bool is_listed(const struct sonde_facts *facts, unsigned type)
{
    return type == SONDE_TYPE_SAMPLE || facts->events[type] || facts->lost[type] ||
           facts->enabled_types & ~(uint64_t)SONDE_MASK_STATE & SONDE_TYPE_BIT(type);
}

static SONDE_PRINTF(3, 4) void put_row(struct sonde_output *output, const char *label,
                                       const char *format, ...)
{
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sonde_put_format(output, "%-11s", label);
    sonde_put_printable(output, text);
    sonde_put_char(output, '\n');
}

static void put_sampling(struct sonde_output *output, const struct sonde_facts *facts)
{
    static const char *const methods[] = {
        [SONDE_SAMPLER_UNKNOWN] = "",
        [SONDE_SAMPLER_NMI] = ", by NMI",
        [SONDE_SAMPLER_TIMER] = ", by a timer that is blind while interrupts are masked",
        [SONDE_SAMPLER_DEBUGGER] = ", by stopping the machine through its gdb stub",
    };
    if (facts->sampler == SONDE_SAMPLER_COUNTER)
        put_row(output, "Sampling", "every %s %s", sonde_count_figure(facts->sample_period).text,
                facts->sample_counter);
    else if (facts->sample_hz && facts->enabled_types & SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE))
        put_row(output, "Sampling", "%s Hz%s", sonde_count_figure(facts->sample_hz).text,
                methods[facts->sampler]);
    if (sonde_is_trace(facts))
        put_row(output, "Stacks", "followed call by call, up to %u deep", facts->depth);
    else if (facts->stack_copy_size)
        put_row(output, "Stacks", "copied, up to %s",
                sonde_figure(SONDE_UNIT_BYTES, facts->stack_copy_size).text);
    else if (facts->depth)
        put_row(output, "Stacks", "by frame pointers, up to %u deep", facts->depth);
}

/* At which instruction such a run ends is up to the host. */
static bool is_timed_by_host(enum sonde_ending ending)
{
    return ending >= SONDE_ENDING_EXPECTED && ending <= SONDE_ENDING_TIMEOUT;
}

static void put_facts(struct sonde_output *output, const struct sonde_facts *facts)
{
    if (facts->format_version)
        put_row(output, "Format", "%s, version %u", facts->format, facts->format_version);
    else
        put_row(output, "Format", "%s", facts->format);
    if (facts->recording_count > 1)
        put_row(output, "Recording", "%u of %u", facts->recording, facts->recording_count);
    if (*facts->architecture)
        put_row(output, "Machine", "%s, %u CPU%s", facts->architecture, facts->cpu_count,
                sonde_plural(facts->cpu_count));
    if (*facts->kernel_build_id)
        put_row(output, "Kernel", "build ID %s", facts->kernel_build_id);
    if (*facts->mode)
        put_row(output, "Mode", "%s%s%s%s", facts->mode,
                facts->is_whole_system ? ", the whole system" : "",
                facts->is_unprivileged ? ", without root" : "",
                facts->is_unfinished ? ", still on when it was taken" : "");
    if (facts->time_base != SONDE_TIME_UNKNOWN)
        put_row(output, "Clock", "%s",
                facts->time_base == SONDE_TIME_WALL ? "wall time, so runs differ"
                : is_timed_by_host(facts->ending) || (sonde_is_trace(facts) && facts->cpu_count > 1)
                    ? "instructions, 1 ns each"
                    : "instructions, 1 ns each, so runs repeat");
    if (facts->ending != SONDE_ENDING_UNKNOWN) {
        char *ending = sonde_describe_ending(facts);
        put_row(output, "Ending", "%s", ending);
        free(ending);
    }
    put_sampling(output, facts);
    if (facts->has_time)
        put_row(output, "Duration", "%s", sonde_time_figure(facts->end_ns - facts->start_ns).text);
    if (facts->has_run_time)
        put_row(output, "On a CPU", "%s, and %s in the profiler",
                sonde_time_figure(facts->run_ns).text, sonde_time_figure(facts->overhead_ns).text);
    if (facts->chunks)
        put_row(output, "Chunks", "%s read, %" PRIu64 " of them unverified; %" PRIu64 " damaged",
                sonde_count_figure(facts->chunks).text, facts->unverified_chunks,
                facts->damaged_chunks);
}

/* Only those that the input brings: the standard ones follow from its events. */
static void put_weights(struct sonde_output *output, const struct sonde_profile *profile)
{
    const struct sonde_weight *weight;
    for (size_t i = 0, shown = 0; (weight = sonde_profile_weight(profile, i)); i++)
        if (weight->measure == SONDE_MEASURE_AMOUNT)
            put_row(output, shown++ ? "" : "Weights", "%s, %s", weight->name,
                    weight->is_sampled ? "sampled" : "counted");
}

static void put_event_table(struct sonde_output *output, const struct sonde_facts *facts)
{
    static const char layout[] = "%-*s %13s %13s\n";
    int width = 16;
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
        if (is_listed(facts, type))
            width = SONDE_MAX(width, (int)strlen(sonde_type_names[type]));
    sonde_put_char(output, '\n');
    sonde_put_format(output, layout, width, "Event", "Recorded", "Lost");
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
        if (is_listed(facts, type))
            sonde_put_format(output, layout, width, sonde_type_names[type],
                             sonde_count_figure(facts->events[type]).text,
                             sonde_count_figure(facts->lost[type]).text);
    sonde_put_format(output, layout, width, "total", sonde_count_figure(facts->total_events).text,
                     sonde_count_figure(facts->total_lost).text);
}

static void put_process_table(struct sonde_output *output, const struct sonde_profile *profile)
{
    const struct sonde_profile_process *process;
    size_t count = 0;
    for (size_t i = 0; (process = sonde_profile_process(profile, i)); i++) {
        if ((process->pid < 0 && !*process->name) || ++count > LISTED_PROCESSES)
            continue;
        if (count == 1)
            sonde_put_format(output, "\n%7s  Program\n", "PID");
        if (process->pid < 0)
            sonde_put_format(output, "%7s  ", "-");
        else
            sonde_put_format(output, "%7" PRId64 "  ", process->pid);
        sonde_put_printable(output, *process->executable ? process->executable : process->name);
        if (process->has_exited && process->exit_status != 0)
            sonde_put_format(output, " (status %" PRId64 ")", process->exit_status);
        sonde_put_char(output, '\n');
    }
    if (count > LISTED_PROCESSES)
        sonde_put_format(output, "%7s  and %zu more, which --json lists\n", "",
                         count - LISTED_PROCESSES);
}

static void put_counts(struct sonde_output *output, const struct sonde_facts *facts,
                       const char *key, const uint64_t *counts)
{
    sonde_put(output, key);
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
        if (is_listed(facts, type))
            sonde_put_format(output, "%s\"%s\": %" PRIu64, type > 0 ? ", " : "{",
                             sonde_type_names[type], counts[type]);
    sonde_put_char(output, '}');
}

static void put_json_facts(struct sonde_output *output, const struct sonde_facts *facts)
{
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"lost", facts->total_lost},
        {"duration_ns", facts->end_ns - facts->start_ns},
        {"start_ns", facts->start_ns},
        {"run_ns", facts->run_ns},
        {"overhead_ns", facts->overhead_ns},
        {"version", facts->format_version},
        {"word_size", facts->word_size},
        {"cpus", facts->cpu_count},
        {"rate_hz", facts->sample_hz},
        {"sample_period", facts->sample_period},
        {"depth", facts->depth},
        {"recording", facts->recording},
        {"recordings", facts->recording_count},
        {"chunks", facts->chunks},
        {"damaged_chunks", facts->damaged_chunks},
        {"unverified_chunks", facts->unverified_chunks},
        {"unknown_events", facts->unknown_events},
        {"skipped_lines", facts->skipped_lines},
    };
    put_counts(output, facts, "{\n  \"events\": ", facts->events);
    put_counts(output, facts, ",\n  \"lost_by_type\": ", facts->lost);
    for (size_t i = 0; i < SONDE_COUNT(numbers); i++)
        sonde_put_format(output, ",\n  \"%s\": %" PRIu64, numbers[i].key, numbers[i].value);
    sonde_put_json_after(output, ",\n  \"format\": ", facts->format);
    sonde_put_json_after(output, ",\n  \"architecture\": ", facts->architecture);
    sonde_put_json_after(output, ",\n  \"kernel_build_id\": ", facts->kernel_build_id);
    sonde_put_json_after(output, ",\n  \"mode\": ", facts->mode);
    sonde_put_json_after(output, ",\n  \"ending\": ", sonde_ending_name(facts->ending));
    sonde_put_json_after(output, ",\n  \"clock\": ", sonde_clock_names[facts->time_base]);
    sonde_put_json_after(output, ",\n  \"sampler\": ", sampler_names[facts->sampler]);
    sonde_put_format(output, ",\n  \"whole_system\": %s,\n  \"cut_short\": %s",
                     facts->is_whole_system ? "true" : "false",
                     facts->is_cut_short ? "true" : "false");
}

static void put_json_lists(struct sonde_output *output, struct sonde_profile *profile)
{
    const struct sonde_weight *weight = sonde_profile_weight(profile, 0);
    sonde_put_json_after(output, ",\n  \"weight\": ", weight->name);
    sonde_put_format(output, ",\n  \"unit\": \"%s\",\n  \"counted\": %s,\n  \"weights\": [",
                     sonde_unit_name(weight->unit), weight->is_sampled ? "false" : "true");
    for (size_t i = 0, shown = 0; (weight = sonde_profile_weight(profile, i)); i++) {
        if (sonde_has_weight(profile, weight)) {
            sonde_put(output, shown++ ? ",\n    " : "\n    ");
            sonde_put_weight_json(output, weight);
        }
    }
    const struct sonde_profile_process *process;
    sonde_put(output, "],\n  \"processes\": [");
    for (size_t i = 0; (process = sonde_profile_process(profile, i)); i++) {
        sonde_put_format(output, "%s\n    {\"pid\": %" PRId64, i > 0 ? "," : "", process->pid);
        sonde_put_json_after(output, ", \"name\": ", process->name);
        sonde_put_json_after(output, ", \"executable\": ", process->executable);
        if (process->has_exited)
            sonde_put_format(output, ", \"status\": %" PRId64, process->exit_status);
        sonde_put_char(output, '}');
    }
    const char *warning;
    sonde_put(output, "],\n  \"warnings\": [");
    for (size_t i = 0; (warning = sonde_profile_warning(profile, i)); i++)
        sonde_put_json_after(output, i > 0 ? ",\n    " : "\n    ", warning);
    sonde_put(output, "]\n}\n");
}

static int run(char **operands)
{
    struct sonde_profile *profile = open_inputs(operands);
    if (!profile)
        return EXIT_FAILED;
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    struct sonde_output output;
    sonde_output_open(&output, NULL, NULL);
    if (wants_json) {
        put_json_facts(&output, facts);
        put_json_lists(&output, profile);
    } else {
        put_facts(&output, facts);
        put_weights(&output, profile);
        put_event_table(&output, facts);
        put_process_table(&output, profile);
    }
    return close_input(profile, finish_output(&output));
}

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"json", 0, NULL, "print one JSON object", option_flag, &wants_json, NULL},
        {0},
    },
};

const struct command command_info = {
    .name = "info",
    .summary = "say what a recording holds, and what it lost",
    .usage = "FILE... [--json]",
    .description =
        "Shows how a recording was made, its events and losses by type, and its processes.\n"
        "Like every command that reads, it tells FILE's format by content: a .sonde file, a JSON "
        "dump (SerenityOS's too), a serial log, a RAM image, a pack, folded stacks, perf script "
        "text, or a file of speedscope, pprof or Chrome, any of them compressed. - is standard "
        "input. Several files are read as one sum.",
    .groups = OPTION_GROUPS(&options, &input_options),
    .examples =
        (const struct example[]){
            {"sonde info app.sonde", "Shows what is in it."},
            {"sonde info app.sonde --json | jq .lost", "Prints how many events were lost."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
