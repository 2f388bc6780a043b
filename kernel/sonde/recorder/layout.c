/* Making a recording: its options, the size of its chunks, and its memory. */
#include "visit.h"

#define SONDE_USUAL_SLOT_SIZE 16384
#define SONDE_MANY_SLOTS 1024
/* Room for the largest tally that there could be. */
#define SONDE_LEAST_SLOT_SIZE (SONDE_WORD == 4 ? 256 : 512)
/* A record with a few fields, less its callers or its copy of the stack. */
#define SONDE_PLAIN_ROOM \
    (SONDE_HEAD_ROOM + SONDE_STACK_ROOM + 8 + (SONDE_SAMPLES_ONLY ? 0 : 3 * SONDE_MAX_VARINT))

struct sonde_array {
    uint8_t *next, *end;
};

static void *sonde_take_from_array(void *context, size_t size)
{
    struct sonde_array *array = (struct sonde_array *)context;
    size_t padding = -(uintptr_t)array->next % SONDE_CACHE_LINE;

    if (padding + size > (size_t)(array->end - array->next))
        return NULL;
    array->next += padding + size;
    return array->next - size;
}

static void *sonde_allocate(const struct sonde_memory *memory, size_t size)
{
    if (SONDE_SAMPLES_ONLY)
        return sonde_take_from_array(memory->context, size);
    return size <= memory->largest_block ? memory->allocate(memory->context, size) : NULL;
}

void *sonde_allocate_cleared(const struct sonde_memory *memory, size_t size)
{
    void *block = sonde_allocate(memory, size);
    if (block)
        sonde_clear(block, size);
    return block;
}

static void sonde_fill_in_options(struct sonde_options *options)
{
    uint32_t fixed_rate = sonde_core.machine->rate_hz;

    if (fixed_rate || !options->rate_hz)
        options->rate_hz = fixed_rate ? fixed_rate : SONDE_DEFAULT_RATE_HZ;
    if (!options->buffer_size)
        options->buffer_size = SONDE_DEFAULT_BUFFER_SIZE;
    if (!options->depth)
        options->depth = SONDE_DEFAULT_DEPTH;
    if (!SONDE_WALK && !options->stack_copy_size)
        options->stack_copy_size = 16 * SONDE_WORD;
    if (options->flags & SONDE_NO_STACKS)
        options->depth = options->stack_copy_size = 0;
}

/* Large enough for the deepest stack and to be cheap; small enough that every CPU gets several. */
static size_t sonde_choose_slot_size(const struct sonde_recording *recording)
{
    const struct sonde_options *options = &recording->options;
    size_t buffer = (size_t)options->buffer_size, size = SONDE_MAX_CHUNK_SIZE;
    size_t needed = SONDE_PLAIN_ROOM + (SONDE_WALK ? options->depth * SONDE_MAX_WORD_VARINT : 0) +
                    (options->stack_copy_size ? sonde_copy_overhead() : 0) +
                    options->stack_copy_size;

    for (; size > SONDE_LEAST_SLOT_SIZE; size /= 2) {
        bool must = size > recording->memory.largest_block || buffer < 4 * size;
        bool should =
            buffer <
            (size > SONDE_USUAL_SLOT_SIZE ? SONDE_MANY_SLOTS : 8 * sonde_cpu_count() + 8) * size;
        if (!must && !(should && 2 * needed <= sonde_record_room(size / 2)))
            break;
    }
    return size;
}

/* For a writer's walk, with room for hints, and for each of its last parts and its end. */
static size_t sonde_walk_memory(const struct sonde_recording *recording)
{
    size_t frames = recording->options.depth;
    return (frames + SONDE_MAX_HINTS + SONDE_LAST_PARTS * (frames + 1)) * 2 * SONDE_WORD;
}

/* Lowers the depth and the size of copies to what a chunk and a block can hold. */
static void sonde_fit_stacks(struct sonde_recording *recording)
{
    struct sonde_options *options = &recording->options;
    size_t room = sonde_record_room(recording->slot_size), fixed = SONDE_PLAIN_ROOM;

    if (SONDE_COPY && options->stack_copy_size) {
        fixed += sonde_copy_overhead();
        size_t most = room > fixed + SONDE_WORD ? room - fixed : SONDE_WORD;
        /* A kernel part is walked beside it. */
        if (SONDE_WALK && SONDE_PROCESSES && most > SONDE_WORD)
            most -= most / 8;
        if (options->stack_copy_size > most)
            options->stack_copy_size = (uint32_t)most;
        fixed += options->stack_copy_size;
    }
    while (SONDE_WALK && options->depth > 1 &&
           (fixed + options->depth * SONDE_MAX_WORD_VARINT > room ||
            sonde_walk_memory(recording) > recording->memory.largest_block))
        options->depth--;
}

static bool sonde_make_writer(struct sonde_writer *writer, struct sonde_recording *recording,
                              unsigned cpu, unsigned lane)
{
    writer->recording = recording;
    writer->depth = recording->options.depth;
    writer->copy_size = recording->options.stack_copy_size;
    writer->stack_tag = writer->depth ? SONDE_TAG_STACK : 0;
#if !SONDE_SAMPLES_ONLY
    writer->cpu = &sonde_core.cpus[cpu];
    writer->worst_room =
        (uint32_t)(SONDE_PLAIN_ROOM + SONDE_STACK_ROOM + writer->depth * SONDE_MAX_WORD_VARINT);
    writer->last_visible = UINTPTR_MAX;
#endif
    sonde_begin_ledger(&writer->ledger, recording, cpu, lane);
#if SONDE_WALK
    struct sonde_call_frame *frames = (struct sonde_call_frame *)sonde_allocate_cleared(
        &recording->memory, sonde_walk_memory(recording));
    if (!frames)
        return false;
    writer->walked = frames;
    frames += writer->depth + SONDE_MAX_HINTS - 1;
    for (unsigned part = 0; part < SONDE_LAST_PARTS; part++)
        writer->parts[part].end = frames += writer->depth + 1;
#endif
    return true;
}

static bool sonde_make_stations(struct sonde_recording *recording)
{
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        struct sonde_station *station =
            (struct sonde_station *)sonde_allocate_cleared(&recording->memory, sizeof *station);
        recording->stations[cpu] = station;
        if (!station)
            return false;
        if (!SONDE_SAMPLES_ONLY)
            station->seed = recording->id * 0x9e3779b9u + cpu * 0x85ebca6bu;
        for (unsigned i = 0; i < SONDE_WRITERS; i++)
            if (!sonde_make_writer(&station->writers[i], recording, cpu,
                                   i == SONDE_STATE_WRITER ? (unsigned)SONDE_LANE_STATE : i))
                return false;
    }
    return true;
}

/* With `takes_all`, running out of memory just ends the buffer. */
static bool sonde_make_slots(struct sonde_recording *recording, bool takes_all)
{
    size_t size = recording->slot_size, wanted = (size_t)recording->options.buffer_size;

    for (size_t made = size; made <= wanted; made += size) {
        struct sonde_slot *slot = (struct sonde_slot *)sonde_allocate(&recording->memory, size);
        if (!slot && !takes_all)
            return false;
        if (!slot)
            break;
        slot->state = SONDE_SLOT_FREE;
        slot->header.magic[0] = 0;
        slot->next = recording->slots;
        recording->slots = slot;
        recording->slot_count++;
    }
    recording->options.buffer_size = recording->slot_count * size;
    return recording->slot_count >= 2;
}

bool sonde_options_are_valid(const struct sonde_options *options)
{
    return !(options->flags & ~(uint32_t)SONDE_OPTION_FLAGS) && options->mode <= SONDE_STREAM &&
           options->rate_hz <= SONDE_MAX_RATE_HZ && options->depth <= SONDE_MAX_DEPTH &&
           options->stack_copy_size <= (SONDE_COPY ? SONDE_MAX_STACK_COPY : 0) &&
           options->buffer_size <= SONDE_MAX_BUFFER_SIZE &&
           (!SONDE_AUX_AREA || options->aux_size <= SONDE_MAX_AUX_SIZE);
}

/* With `all_there_is` not 0, that is the most that the buffer can be. */
static int sonde_make(struct sonde_recording **made, const struct sonde_options *options,
                      const struct sonde_memory *memory, size_t all_there_is)
{
    if (!sonde_core.machine || !sonde_options_are_valid(options))
        return -SONDE_EINVAL;
    struct sonde_recording *recording =
        (struct sonde_recording *)sonde_allocate_cleared(memory, sizeof *recording);
    if (!recording)
        return -SONDE_ENOMEM;

    sonde_copy(&recording->memory, memory, sizeof *memory);
    sonde_copy(&recording->options, options, sizeof *options);
    if (all_there_is)
        recording->options.buffer_size = all_there_is;
    sonde_fill_in_options(&recording->options);
    recording->id = ++sonde_core.last_id;
    recording->member_bit = SONDE_EVERYONE;
    recording->slot_size = sonde_choose_slot_size(recording);
    sonde_fit_stacks(recording);
    if (!sonde_make_stations(recording) || !sonde_make_aux(recording) ||
        !sonde_make_slots(recording, all_there_is != 0)) {
        if (!SONDE_SAMPLES_ONLY)
            sonde_release(recording);
        return -SONDE_ENOMEM;
    }

    sonde_begin_ledger(&recording->refused, recording, 0, SONDE_LANE_REFUSED);
    sonde_set_mask(recording, options->event_mask);
    if (!SONDE_SAMPLES_ONLY) {
        recording->next = sonde_core.recordings;
        sonde_core.recordings = recording;
    }
    *made = recording;
    return 0;
}

#if !SONDE_SAMPLES_ONLY
int sonde_open(struct sonde_recording **recording, const struct sonde_options *options,
               const struct sonde_memory *memory)
{
    return sonde_make(recording, options, memory, 0);
}
#endif

int sonde_open_in(struct sonde_recording **recording, const struct sonde_options *options,
                  void *array, size_t size)
{
    struct sonde_array rest = {(uint8_t *)array, (uint8_t *)array + size};
    const struct sonde_memory memory = {SONDE_SAMPLES_ONLY ? NULL : sonde_take_from_array, NULL,
                                        &rest, size};
    size_t most = size < SONDE_MAX_BUFFER_SIZE ? size : SONDE_MAX_BUFFER_SIZE;
    return sonde_make(recording, options, &memory, options->buffer_size ? 0 : most);
}

void sonde_release_block(const struct sonde_recording *recording, void *block, size_t size)
{
    if (block && recording->memory.release)
        recording->memory.release(recording->memory.context, block, size);
}

/* Every chunk loses its magic, so that a search of RAM finds no freed recording. */
void sonde_release(struct sonde_recording *recording)
{
    sonde_release_aux(recording);
    for (struct sonde_slot *slot = recording->slots, *next; slot; slot = next) {
        next = slot->next;
        SONDE_STORE(slot->header.magic[0], 0, RELAXED);
        sonde_release_block(recording, slot, recording->slot_size);
    }
    for (unsigned cpu = 0; cpu < sonde_cpu_count() && recording->stations[cpu]; cpu++) {
        struct sonde_station *station = recording->stations[cpu];
        for (unsigned i = 0; i < SONDE_WRITERS; i++) {
            SONDE_STORE(station->writers[i].ledger.header.magic[0], 0, RELAXED);
#if SONDE_WALK
            sonde_release_block(recording, station->writers[i].walked,
                                sonde_walk_memory(recording));
#endif
        }
        sonde_release_block(recording, station, sizeof *station);
    }
    SONDE_STORE(recording->refused.header.magic[0], 0, RELAXED);
    SONDE_STORE(recording->description.magic[0], 0, RELAXED);
    sonde_release_block(recording, recording, sizeof *recording);
}
