/* Walks a parsed JSON dump: puts its marks back among its events. */
#include "read/dump_source.h"

#include "read/dump_record.h"

static bool is_kernel_address(const struct sonde_dump_source *dump, uint64_t address)
{
    return address >= dump->kernel_start || address == SONDE_HIDDEN_ADDRESS;
}

/* SerenityOS does not say where a stack's kernel frames end, but their addresses do. */
static void divide_stack(struct sonde_dump_source *dump, struct sonde_record *event)
{
    const struct sonde_raw_part *whole = event->parts[SONDE_USER_PART];
    if (!whole || event->parts[SONDE_KERNEL_PART] || !is_kernel_address(dump, whole->pc))
        return;
    uint32_t user_frames = whole->caller_count;
    while (user_frames > 0 && is_kernel_address(dump, whole->callers[user_frames - 1]))
        user_frames--;
    struct sonde_raw_part *kernel = &dump->divided[SONDE_KERNEL_PART];
    struct sonde_raw_part *user = &dump->divided[SONDE_USER_PART];
    *kernel = *whole;
    kernel->callers += user_frames;
    kernel->caller_count =
        whole->pc == SONDE_HIDDEN_ADDRESS ? 0 : whole->caller_count - user_frames;
    event->parts[SONDE_KERNEL_PART] = kernel;
    event->parts[SONDE_USER_PART] = user_frames > 0 ? user : NULL;
    if (user_frames > 0) {
        *user = (struct sonde_raw_part){.pc = whole->callers[user_frames - 1],
                                        .callers = whole->callers,
                                        .caller_count = user_frames - 1,
                                        .end = whole->end};
        kernel->end = 0;
    }
}

static bool mark_comes_first(const struct sonde_dump_source *dump)
{
    if (!dump->mark || !dump->event)
        return dump->mark;
    if (dump->mark->time_ns != dump->event->time_ns)
        return dump->mark->time_ns < dump->event->time_ns;
    return sonde_field(dump->mark, SONDE_AT_AFTER) < dump->events.taken;
}

static const struct sonde_record *next_record(struct sonde_source *source)
{
    struct sonde_dump_source *dump = (struct sonde_dump_source *)source;
    do {
        if (!dump->given || dump->given == dump->event)
            dump->event = sonde_spool_next(&dump->events);
        if (!dump->given || dump->given == dump->mark)
            dump->mark = sonde_spool_next(&dump->marks);
        dump->given = mark_comes_first(dump) ? dump->mark : dump->event;
    } while (dump->given && !(dump->types & SONDE_SET_OF(dump->given->type)));
    if (dump->kernel_start && dump->event && dump->given == dump->event)
        divide_stack(dump, dump->event);
    return dump->given;
}

static void rewind_records(struct sonde_source *source, uint64_t types)
{
    struct sonde_dump_source *dump = (struct sonde_dump_source *)source;
    dump->types = types;
    dump->given = NULL;
    sonde_spool_rewind(&dump->events);
    sonde_spool_rewind(&dump->marks);
}

static struct sonde_slice string_at(struct sonde_source *source, uint64_t index)
{
    struct sonde_dump_source *dump = (struct sonde_dump_source *)source;
    return index < dump->strings.count ? dump->strings.items[index]
                                       : (struct sonde_slice){(const uint8_t *)"", 0};
}

struct sonde_dump_source *sonde_dump_source_new(void)
{
    struct sonde_dump_source *dump = sonde_allocate(1, sizeof *dump);
    dump->source.rewind = rewind_records;
    dump->source.next = next_record;
    dump->source.string = string_at;
    return dump;
}

void sonde_dump_source_free(void *object)
{
    struct sonde_dump_source *dump = object;
    sonde_spool_free(&dump->events);
    sonde_spool_free(&dump->marks);
    free(dump->strings.items);
    free(dump);
}
