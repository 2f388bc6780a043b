/* Decodes a recording's ranges in order, against the code that was mapped at the time. */
#include "symbols/elf.h"
#include "trace/trace.h"

#include <inttypes.h>

struct thread_state {
    uint64_t last_ns, lost_bytes; /* at its last event */
};

struct walk {
    struct sonde_profile *profile;
    const struct sonde_range_visitor *visitor;
    const struct sonde_profile_process *process;
    struct sonde_range range;
    struct sonde_trace_totals totals;
    uint64_t next_offset;
    const struct sonde_frame *unreadable;                   /* the first without its code */
    SONDE_ARRAY(struct sonde_x86_instruction) instructions; /* by frame */
    SONDE_ARRAY(struct thread_state) threads;
};

static struct sonde_x86_instruction instruction_at(void *context, uint64_t address)
{
    struct walk *walk = context;
    const struct sonde_frame *frame =
        sonde_profile_resolve(walk->profile, walk->process, address, false);
    struct sonde_x86_instruction *known = SONDE_AT(walk->instructions, frame->index);
    if (known->size)
        return *known;
    struct sonde_place place = sonde_profile_place(walk->profile, frame);
    const struct sonde_elf *elf = place.object ? sonde_object_elf(place.object) : NULL;
    size_t size;
    const uint8_t *bytes = elf ? sonde_elf_bytes_at(elf, place.address, &size) : NULL;
    if (bytes)
        *known = sonde_x86_decode(bytes, size);
    else if (!walk->unreadable)
        walk->unreadable = frame;
    return *known;
}

static void tell_gap(const struct walk *walk, const struct sonde_profile_thread *thread)
{
    if (walk->visitor->gap)
        walk->visitor->gap(walk->visitor->context, thread);
}

/* A range whose event was lost shows only as a leap in the offsets. */
static void count_loss(struct walk *walk, const struct sonde_event *event)
{
    uint64_t leap = event->aux.offset - SONDE_MIN(walk->next_offset, event->aux.offset);
    walk->totals.lost_bytes += SONDE_MAX(leap, event->aux.lost);
    walk->next_offset = event->aux.offset + event->aux.size;
    /* What is left of a range whose start was overwritten. */
    if (event->aux.lost)
        walk->totals.lost_bytes += event->aux.size;
}

static void take_range(struct walk *walk, const struct sonde_event *event)
{
    struct thread_state *thread = SONDE_AT(walk->threads, event->thread->index);
    struct thread_state before = *thread;
    count_loss(walk, event);
    *thread = (struct thread_state){event->time_ns, walk->totals.lost_bytes};
    walk->totals.format = event->aux.format;
    walk->process = event->process;
    if (before.lost_bytes != thread->lost_bytes || !event->is_selected)
        tell_gap(walk, event->thread);
    if (!event->aux.size || event->aux.lost || !event->is_selected)
        return;

    walk->totals.bytes += event->aux.size;
    if (!sonde_decode_range(&walk->range, event->aux.format, event->aux.bytes, event->aux.size)) {
        walk->totals.undecoded_bytes += event->aux.size;
        tell_gap(walk, event->thread);
        return;
    }
    walk->totals.branches += walk->range.branches.count;
    walk->totals.instructions += walk->range.instructions;
    uint64_t start_ns = before.last_ns ? SONDE_MIN(before.last_ns, event->time_ns) : event->time_ns;
    if (walk->visitor->range)
        walk->visitor->range(walk->visitor->context, event, start_ns, &walk->range);
}

static void warn_of_holes(const struct walk *walk)
{
    if (walk->totals.lost_bytes)
        sonde_profile_warn(walk->profile,
                           "%" PRIu64 " bytes of the branch trace were lost; record with a larger "
                           "--aux-size, or in stream mode",
                           walk->totals.lost_bytes);
    if (walk->totals.undecoded_bytes)
        sonde_profile_warn(walk->profile,
                           "%" PRIu64 " bytes of the branch trace could not be decoded: %s%s",
                           walk->totals.undecoded_bytes,
                           walk->unreadable ? "no binary (see --elf) has the code at "
                                            : "they do not fit the code",
                           walk->unreadable ? walk->unreadable->function->name : "");
}

struct sonde_trace_totals sonde_walk_ranges(struct sonde_profile *profile,
                                            const struct sonde_range_visitor *visitor)
{
    struct walk walk = {.profile = profile, .visitor = visitor};
    walk.range = (struct sonde_range){.instruction_at = instruction_at, .context = &walk};
    sonde_profile_rewind(profile,
                         SONDE_TYPE_BIT(SONDE_TYPE_AUX) | SONDE_TYPE_BIT(SONDE_TYPE_PROCESS_EXEC));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        if (event->type == SONDE_TYPE_AUX)
            take_range(&walk, event);
        else
            tell_gap(&walk, event->thread);
    }
    warn_of_holes(&walk);
    free(walk.range.branches.items);
    free(walk.instructions.items);
    free(walk.threads.items);
    return walk.totals;
}
