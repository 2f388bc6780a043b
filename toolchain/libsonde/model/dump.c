/* Writes a profile as the JSON dump, through the core's writer. */
#include "model/profile.h"

enum {
    PIECE_SIZE = 64 * 1024
};

/* The profile's source, less the events that were not asked for. */
struct selection {
    struct sonde_source source;
    struct sonde_profile *profile;
    uint64_t types;
};

static void rewind_selection(struct sonde_source *source, uint64_t types)
{
    struct selection *selection = (struct selection *)source;
    struct sonde_profile *profile = selection->profile;
    sonde_profile_rewind(profile, selection->types);
    profile->source->rewind(profile->source, types & ~SONDE_IN_OUTLINE);
}

static bool is_kept(struct selection *selection, const struct sonde_record *record)
{
    struct sonde_profile *profile = selection->profile;
    struct sonde_event *event = &profile->walk.event;
    bool needs_stack = profile->filter.function || profile->filter.side != SONDE_SIDE_BOTH;
    bool is_selected = sonde_take_record(profile, record, needs_stack, event) &&
                       sonde_filter_selects(profile, event) &&
                       selection->types & SONDE_TYPE_BIT(event->type);
    return is_selected || SONDE_SET_OF(record->type) & (SONDE_MASK_STATE | SONDE_SET_OF_MARKS);
}

static const struct sonde_record *next_selected(struct sonde_source *source)
{
    struct selection *selection = (struct selection *)source;
    struct sonde_source *whole = selection->profile->source;
    const struct sonde_record *record;
    do
        record = whole->next(whole);
    while (record && !is_kept(selection, record));
    source->has_failed = whole->has_failed;
    return record;
}

static struct sonde_slice string_of_selection(struct sonde_source *source, uint64_t index)
{
    struct sonde_source *whole = ((struct selection *)source)->profile->source;
    return whole->string(whole, index);
}

static void copy_dump(struct sonde_source *source, struct sonde_output *output)
{
    struct sonde_dump *dump = sonde_dump_new(&sonde_host_memory, source);
    for (ptrdiff_t size = PIECE_SIZE; size == PIECE_SIZE && !output->failure;) {
        size = sonde_dump_read(dump, sonde_put_space(output, PIECE_SIZE), PIECE_SIZE);
        output->buffer.count -= PIECE_SIZE - (size_t)SONDE_MAX(size, 0);
    }
    sonde_dump_free(dump);
}

static void write_selection(struct sonde_profile *profile, uint64_t types,
                            struct sonde_output *output)
{
    struct selection selection = {*profile->source, profile, types};
    selection.source.rewind = rewind_selection;
    selection.source.next = next_selected;
    selection.source.string = string_of_selection;
    copy_dump(&selection.source, output);
}

bool sonde_profile_write_dump(struct sonde_profile *profile, uint64_t types,
                              struct sonde_output *output, struct sonde_error *error)
{
    if (!profile->source || profile->hiding)
        sonde_write_named_dump(profile, types, output);
    else if (profile->has_filter || (types & SONDE_SET_OF_EVENTS) != SONDE_SET_OF_EVENTS)
        write_selection(profile, types, output);
    else
        copy_dump(profile->source, output);
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
    return !sonde_profile_failed(profile, error);
}
