/* Writes a branch trace into perf.data. The trace has no clock, so perf decodes it at the file's
 * end, against the code that is mapped by then. */
#include "export/perf_trace.h"

#include "trace/trace.h"

struct writer {
    struct sonde_perf_machine *machine;
    struct sonde_map exec_times; /* of each process's last */
    bool has_left_out;
};

void sonde_perf_declare_trace(struct sonde_perf_file *file, struct sonde_profile *profile)
{
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_AUX));
    const struct sonde_event *event = sonde_profile_next(profile);
    if (!event)
        return;
    bool is_pt = strcmp(event->aux.format, "pt") == 0;
    file->trace_kind = is_pt ? SONDE_PERF_INTEL_PT : SONDE_PERF_INTEL_BTS;
    SONDE_APPEND(file->attributes,
                 (struct sonde_perf_attribute){sonde_format("intel_%s//u", is_pt ? "pt" : "bts"),
                                               SONDE_PERF_TRACE_UNIT,
                                               is_pt ? SONDE_PERF_PLAIN_RETURNS : 0, 1});
}

static void announce_code(const struct writer *writer, const struct sonde_event *event,
                          const struct sonde_perf_origin *origin, uint64_t address)
{
    sonde_perf_announce_frame(
        writer->machine, origin, event->process,
        sonde_profile_resolve(writer->machine->finder.profile, event->process, address, false));
}

static void write_range(void *context, const struct sonde_event *event, uint64_t start_ns,
                        const struct sonde_range *range)
{
    struct writer *writer = context;
    if (start_ns < *sonde_map_at(&writer->exec_times, event->process->index)) {
        writer->has_left_out = true;
        return;
    }
    struct sonde_event at_end = *event;
    at_end.time_ns = sonde_profile_facts(writer->machine->finder.profile)->end_ns;
    struct sonde_perf_origin origin = sonde_perf_announce_thread(writer->machine, &at_end);
    announce_code(writer, event, &origin, range->start);
    for (size_t i = 0; i < range->branches.count; i++)
        announce_code(writer, event, &origin, range->branches.items[i].to);
    sonde_perf_trace(writer->machine->file, &origin, event->thread->index, event->aux.bytes,
                     event->aux.size);
}

void sonde_perf_write_trace(struct sonde_perf_machine *machine)
{
    struct sonde_profile *profile = machine->finder.profile;
    struct writer writer = {.machine = machine};
    if (!machine->file->trace_kind)
        return;

    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_PROCESS_EXEC));
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));)
        *sonde_map_at(&writer.exec_times, event->process->index) = event->time_ns;
    sonde_walk_ranges(profile, &(struct sonde_range_visitor){write_range, NULL, &writer});
    if (writer.has_left_out)
        sonde_profile_warn(profile, "perf.data holds the branches of each process's last program "
                                    "only; those before an exec were left out");
    sonde_map_free(&writer.exec_times);
}
