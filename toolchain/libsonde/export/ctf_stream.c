/* Writes events in CTF packets, and declares each class of them when it first occurs. */
#include "export/ctf.h"

#include "export/naming.h"

#define PACKET_MAGIC 0xc1fc1fc1u

enum {
    PACKET_HEAD_SIZE = 48,
    FULL_PACKET_SIZE = 256 * 1024
};

struct writer {
    const struct sonde_export *export;
    struct sonde_output *metadata, *stream, packet;
    uint64_t packet_start_ns, now_ns, lost;
    struct sonde_interner classes;
    struct sonde_buffer name;
};

static void end_packet(struct writer *writer)
{
    struct sonde_output *stream = writer->stream;
    struct sonde_buffer *events = &writer->packet.buffer;
    uint64_t bits = 8 * (PACKET_HEAD_SIZE + (uint64_t)events->count);
    sonde_put_binary(stream, PACKET_MAGIC, 4);
    sonde_put_binary(stream, 0, 4); /* the stream's id */
    const uint64_t context[] = {writer->packet_start_ns, writer->now_ns, bits, bits, writer->lost};
    for (size_t i = 0; i < SONDE_COUNT(context); i++)
        sonde_put_binary(stream, context[i], 8);
    sonde_put_bytes(stream, events->items, events->count);
    events->count = 0;
    writer->packet_start_ns = writer->now_ns;
}

static void put_string(struct sonde_output *packet, const char *text)
{
    sonde_put_printable(packet, text);
    sonde_put_char(packet, '\0');
}

static uint32_t class_of(struct writer *writer, const struct sonde_event *event,
                         const struct sonde_value *values, size_t value_count)
{
    struct sonde_ctf_class class;
    memset(&class, 0, sizeof class);
    class.type = event->type;
    class.has_count = event->count != 1;
    if (event->type == SONDE_TYPE_PROVIDER)
        class.description = event->provider.description;
    for (size_t i = 0; i < value_count; i++)
        class.present |= (uint64_t)!values[i].is_absent << i;
    size_t known = writer->classes.count;
    uint32_t id = sonde_intern(&writer->classes, &class, sizeof class);
    if (id == known)
        sonde_ctf_declare_class(writer->metadata, id, &class, values, value_count);
    return id;
}

static void put_values(struct sonde_output *packet, const struct sonde_value *values, size_t count)
{
    for (const struct sonde_value *value = values; value < values + count; value++) {
        if (value->is_absent)
            continue;
        if (value->kind == SONDE_VALUE_TEXT)
            put_string(packet, value->text);
        else
            sonde_put_binary(packet, value->number, value->kind == SONDE_VALUE_BOOLEAN ? 1 : 8);
    }
}

/* The dump's fields, after the name of an event that has it in none of them. */
static size_t list_values(struct writer *writer, const struct sonde_event *event,
                          struct sonde_value values[1 + SONDE_MOST_VALUES])
{
    if (event->type != SONDE_TYPE_SYSCALL && event->type != SONDE_TYPE_PROVIDER)
        return sonde_event_values(event, values);
    values[0] = (struct sonde_value){
        "event", SONDE_VALUE_TEXT,
        .text = sonde_event_name(writer->export->profile, event, &writer->name)};
    return 1 + sonde_event_values(event, values + 1);
}

static void put_event(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct writer *writer = context;
    struct sonde_output *packet = &writer->packet;
    struct sonde_profile *profile = writer->export->profile;
    struct sonde_value values[1 + SONDE_MOST_VALUES];
    size_t value_count = list_values(writer, event, values);
    const struct sonde_frame *const *frames;
    size_t depth = sonde_profile_frames(profile, event->stack, &frames);
    if (writer->export->weight.measure == SONDE_MEASURE_EVENTS)
        amount = sonde_event_period(profile, event);
    writer->now_ns = SONDE_MAX(writer->now_ns, event->time_ns);

    sonde_put_binary(packet, class_of(writer, event, values, value_count), 4);
    sonde_put_binary(packet, writer->now_ns, 8);
    sonde_put_binary(packet, event->cpu, 4);
    sonde_put_binary(packet, depth ? frames[0]->address : 0, 8);
    sonde_put_binary(packet, (uint64_t)event->thread->tid, 8);
    sonde_put_binary(packet, (uint64_t)event->process->pid, 8);
    sonde_put_binary(packet, amount, 8);
    put_string(packet, event->command);
    if (event->count != 1)
        sonde_put_binary(packet, event->count, 8);
    put_values(packet, values, value_count);
    sonde_put_binary(packet, depth, 4);
    for (size_t i = 0; i < depth; i++)
        sonde_put_binary(packet, frames[i]->address, 8);
    for (size_t i = 0; i < depth; i++)
        put_string(packet, frames[i]->function->label);
    if (packet->buffer.count >= FULL_PACKET_SIZE)
        end_packet(writer);
}

/* Readers report the difference between one packet's count and the next's. */
static void put_loss(struct writer *writer, uint64_t time_ns, uint64_t count)
{
    end_packet(writer);
    writer->now_ns = SONDE_MAX(writer->now_ns, time_ns);
    writer->lost += count;
    end_packet(writer);
}

static void put_all_events(struct writer *writer)
{
    struct sonde_profile *profile = writer->export->profile;
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
    const struct sonde_event *event;
    while (!writer->stream->failure && (event = sonde_profile_next(profile))) {
        if (event->type == SONDE_TYPE_LOST)
            put_loss(writer, event->time_ns, event->lost.count);
        else
            put_event(writer, event, sonde_event_period(profile, event));
    }
}

static void put_weighted_events(struct writer *writer)
{
    const struct sonde_export *export = writer->export;
    const struct sonde_facts *facts = sonde_profile_facts(export->profile);
    sonde_weigh(export->profile, &export->weight, put_event, writer);
    for (int type = 0; type < SONDE_TYPE_COUNT; type++)
        if (export->types & SONDE_TYPE_BIT(type) && facts->lost[type])
            put_loss(writer, facts->end_ns, facts->lost[type]);
}

void sonde_ctf_write(const struct sonde_export *export, struct sonde_output *metadata,
                     struct sonde_output *stream)
{
    struct writer writer = {.export = export, .metadata = metadata, .stream = stream};
    writer.packet_start_ns = writer.now_ns = sonde_profile_facts(export->profile)->start_ns;
    sonde_output_to_memory(&writer.packet);
    sonde_ctf_declare_trace(metadata, export->profile);
    if (export->types == SONDE_EVERY_TYPE)
        put_all_events(&writer);
    else
        put_weighted_events(&writer);
    end_packet(&writer);
    sonde_output_discard(&writer.packet);
    sonde_interner_free(&writer.classes);
    sonde_buffer_free(&writer.name);
}
