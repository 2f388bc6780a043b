/* What the fuzzers of whole inputs share: using a profile, and checking its promises. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include "format.h"
#include "model/model.h"
#include "target.h"

/* A copy in which no chunk has a checksum, since no mutation gets past one. */
static inline uint8_t *with_chunks_open(const uint8_t *bytes, size_t size)
{
    static const uint32_t magic[] = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH};
    const size_t seal = offsetof(struct sonde_chunk_header, seal);
    uint8_t *copy = (uint8_t *)sonde_duplicate(bytes, size);
    for (size_t at = 0; at + seal < size; at++)
        if (copy[at] == (uint8_t)SONDE_MAGIC_LOW && memcmp(copy + at, magic, sizeof magic) == 0)
            copy[at + seal] = SONDE_OPEN;
    return copy;
}

static inline void walk_everything(struct sonde_profile *profile)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    uint64_t time_ns = facts->start_ns, count = 0;
    struct sonde_value values[SONDE_MOST_VALUES];
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        require(event->time_ns >= time_ns && event->time_ns <= facts->end_ns);
        require(event->cpu < facts->cpu_count && event->thread->process == event->process);
        require(event->thread == sonde_profile_thread(profile, event->thread->index));
        time_ns = event->time_ns;
        count += event->type == SONDE_TYPE_LOST ? 0 : event->count;
        for (size_t i = sonde_event_values(event, values); i-- > 0;)
            require(strlen(values[i].name) + strlen(values[i].text) < SIZE_MAX);
    }
    require(count == facts->total_events);
}

/* Whatever opens must also give a JSON dump that opens, with as many events. */
static inline void use_input(const uint8_t *bytes, size_t size)
{
    struct sonde_profile *profile = sonde_profile_open_memory(bytes, size, NULL, NULL);
    if (!profile)
        return;
    walk_everything(profile);
    struct sonde_output dump;
    sonde_output_to_memory(&dump);
    require(sonde_profile_write_dump(profile, SONDE_EVERY_TYPE, &dump, NULL));
    struct sonde_profile *again =
        sonde_profile_open_memory(dump.buffer.items, dump.buffer.count, NULL, NULL);
    require(again &&
            sonde_profile_facts(again)->total_events == sonde_profile_facts(profile)->total_events);
    sonde_profile_close(again);
    sonde_output_discard(&dump);
    sonde_profile_close(profile);
}

#endif
