/* Writes the JSON dump of an imported file, a sum or shortened stacks. Its stacks point into a list
 * of named frames. */
#include "analysis/figures.h"
#include "analysis/weight.h"
#include "base/units.h"
#include "model/profile.h"

#include <inttypes.h>

static void put_frame(struct sonde_output *output, const struct model_frame *frame)
{
    const struct sonde_function *function = frame->shown.function;
    sonde_put_json_after(output, "\n{\"function\":", function->label);
    sonde_put(output, function->is_resolved ? "" : ",\"unresolved\":true");
    sonde_put_json_after(output, ",\"object\":", function->object);
    sonde_put_json_after(output, ",\"file\":", frame->lines ? frame->lines->file : "");
    sonde_put_format(output, ",\"line\":%" PRIu32 ",\"address\":%" PRIu64 ",\"kernel\":%s}",
                     frame->lines ? frame->lines->line : 0, frame->shown.address,
                     frame->shown.is_kernel ? "true" : "false");
}

static void put_stack(struct sonde_output *output, struct sonde_profile *profile, uint32_t stack)
{
    const struct sonde_frame *const *frames;
    size_t depth = sonde_profile_frames(profile, stack, &frames), kernel_frames = 0;
    sonde_put(output, ",\"stack\":[");
    for (size_t i = 0; i < depth; i++) {
        sonde_put(output, i > 0 ? "," : "");
        sonde_put_unsigned(output, frames[i]->index);
        kernel_frames += kernel_frames == i && frames[i]->is_kernel;
    }
    sonde_put_format(output, "],\"kernel_frames\":%zu", kernel_frames);
    unsigned flags = sonde_profile_stack(profile, stack).flags;
    sonde_put(output, flags & SONDE_STACK_IS_CUT ? ",\"cut\":true" : "");
    sonde_put(output, flags & SONDE_STACK_IS_BROKEN ? ",\"broken\":true" : "");
}

/* The weights of the events that are written as samples, one by one; NULL after the last. */
static const struct sonde_weight *next_weight(const struct sonde_profile *profile, uint64_t types,
                                              size_t *index)
{
    while (*index < profile->leading_weights) {
        const struct sonde_weight *weight = sonde_profile_weight(profile, (*index)++);
        if (weight->types & types)
            return weight;
    }
    return NULL;
}

static void put_amounts(struct sonde_output *output, const struct sonde_profile *profile,
                        const struct sonde_event *event)
{
    size_t index = 0, count = 0;
    for (const struct sonde_weight *weight;
         (weight = next_weight(profile, SONDE_TYPE_BIT(event->type), &index));) {
        uint64_t amount = 0;
        sonde_event_weight(profile, weight, event, &amount);
        sonde_put_format(output, "%s%" PRIu64, count++ ? "," : ",\"amounts\":[", amount);
    }
    sonde_put(output, count ? "]" : "");
}

static void put_event(struct sonde_output *output, struct sonde_profile *profile,
                      const struct sonde_event *event)
{
    sonde_put_json_after(
        output, "\n{\"type\":", event->type == SONDE_TYPE_SIGNPOST ? "signpost" : "sample");
    struct sonde_value values[SONDE_MOST_VALUES];
    for (size_t i = 0, count = sonde_event_values(event, values); i < count; i++) {
        if (values[i].kind == SONDE_VALUE_TEXT) {
            sonde_put_format(output, ",\"%s\":", values[i].name);
            sonde_put_json(output, values[i].text);
        }
    }
    if (event->has_duration)
        sonde_put_format(output, ",\"duration_ns\":%" PRIu64, event->duration_ns);
    sonde_put_json_after(output, ",\"process\":", event->process->name);
    sonde_put_json_after(output, ",\"thread\":", event->thread->name);
    sonde_put_json_after(output, ",\"command\":", event->command);
    sonde_put_format(output,
                     ",\"count\":%" PRIu64 ",\"pid\":%" PRId64 ",\"tid\":%" PRId64
                     ",\"cpu\":%" PRIu32 ",\"time_ns\":%" PRIu64 ",\"timestamp\":%" PRIu64
                     ",\"lost_samples\":0",
                     event->count, event->process->pid, event->thread->tid, event->cpu,
                     event->time_ns, event->time_ns / NS_PER_MS);
    put_amounts(output, profile, event);
    put_stack(output, profile, event->stack);
    sonde_put_char(output, '}');
}

void sonde_write_named_dump(struct sonde_profile *profile, uint64_t types,
                            struct sonde_output *output)
{
    const struct sonde_facts *facts = &profile->facts;
    /* A trace's counted stacks become samples that weigh its counts. */
    bool is_counted =
        facts->events[SONDE_COUNTED_STACK] && types & SONDE_TYPE_BIT(SONDE_COUNTED_STACK);
    uint64_t kept_types = SONDE_TYPE_BIT(is_counted ? SONDE_COUNTED_STACK : SONDE_TYPE_SAMPLE) |
                          SONDE_BIT_OF(SIGNPOST);
    for (unsigned type = 0; type < SONDE_TYPE_COUNT; type++)
        if (facts->events[type] && SONDE_TYPE_BIT(type) & types & ~(kept_types | SONDE_MASK_STATE))
            sonde_profile_warn(profile,
                               "the JSON of a sum, or of shortened stacks, has only %s and "
                               "signposts; %s events were left out",
                               is_counted ? "counted stacks" : "samples", sonde_type_names[type]);
    types &= kept_types;
    /* The frames come first, and only a walk finds them all. */
    for (sonde_profile_rewind(profile, types); sonde_profile_next(profile);)
        continue;
    sonde_put_format(output,
                     "{\"strings\":[],\n\"sonde\":{\"version\":%d,\"has_time\":%s,"
                     "\"sample_period\":%" PRIu64 ",\"lost\":%" PRIu64
                     ",\"damaged_chunks\":%" PRIu64 ",\"cut_short\":%s,\"frames\":[",
                     SONDE_FORMAT_VERSION, facts->has_time ? "true" : "false", facts->sample_period,
                     facts->total_lost, facts->damaged_chunks,
                     facts->lacks_its_end ? "true" : "false");
    for (size_t i = 0; i < profile->frames.count; i++) {
        sonde_put(output, i > 0 ? "," : "");
        put_frame(output, profile->frames.items[i]);
    }
    sonde_put_format(output, "],\"time_unit_digits\":%u,\"weights\":[", facts->time_unit_digits);
    size_t index = 0, count = 0;
    for (const struct sonde_weight *weight; (weight = next_weight(profile, kept_types, &index));) {
        sonde_put(output, count++ ? "," : "");
        sonde_put_weight_json(output, weight);
    }
    sonde_put(output, "]},\n\"events\":[");
    sonde_profile_rewind(profile, types);
    const char *separator = "";
    for (const struct sonde_event *event; (event = sonde_profile_next(profile)); separator = ",") {
        sonde_put(output, separator);
        put_event(output, profile, event);
    }
    sonde_put(output, "\n]}\n");
}
