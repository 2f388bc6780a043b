/* Making a recording: its options, the size of its chunks, and its memory. */
#include "buffer.h"
#include "hook.h"

#define SONDE_USUAL_SLOT_SIZE 16384
#define SONDE_MANY_SLOTS 1024
#define SONDE_LEAST_SLOT_SIZE (SONDE_WORD == 4 ? 256 : 512)
/* What a slot needs for one record of a few fields, less its callers or its copy of the stack. */
#define SONDE_PLAIN_ROOM                                                       \
    (SONDE_TALLY_ROOM(6) + SONDE_RECORD_ROOM(SONDE_SAMPLES_ONLY ? 0 : 3) + 4 - \
     SONDE_CALLERS_ROOM + (SONDE_TASKS ? SONDE_THREAD_ROOM : 0))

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
    if (options->flags & SONDE_NO_STACKS) {
        options->depth = options->stack_copy_size = 0;
        options->no_stack_mask = UINT32_MAX;
    }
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
        if (!must && !(should && 2 * needed <= size / 2 + SONDE_TALLY_ROOM(6)))
            break;
    }
    return size;
}

/* A walk needs a frame for each caller and one to end them. Three more take its last stride, or
 * hints. */
static size_t sonde_frames_per_walk(const struct sonde_recording *recording)
{
    return recording->options.depth + 3;
}

static size_t sonde_walk_memory(const struct sonde_recording *recording)
{
    return (1 + SONDE_STACK_PARTS) * sonde_frames_per_walk(recording) *
           sizeof(struct sonde_call_frame);
}

/* Lowers the depth and the size of copies to what a chunk and a block can hold. */
static void sonde_fit_stacks(struct sonde_recording *recording)
{
    struct sonde_options *options = &recording->options;
    size_t room = recording->slot_size, fixed = SONDE_PLAIN_ROOM;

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

static void sonde_begin_ledger(struct sonde_ledger_chunk *ledger,
                               const struct sonde_recording *recording, unsigned cpu, unsigned lane)
{
    sonde_begin_chunk(&ledger->header, recording, SONDE_CHUNK_LEDGER, cpu, lane);
    ledger->header.length = sizeof ledger->times + sizeof ledger->counts;
    /* In the other tiers it waits for the start, so that a failure leaves no chunk in RAM. */
    if (SONDE_SAMPLES_ONLY)
        sonde_show_chunk(&ledger->header);
}

static bool sonde_make_writer(struct sonde_recording *recording, unsigned cpu, unsigned level)
{
    struct sonde_writer *writer = &recording->cpus[cpu]->writers[level];
    bool is_state = level == SONDE_STATE_WRITER;

    writer->recording = recording;
    writer->pool = &recording->pools[is_state];
    writer->stack_mask = ~recording->options.no_stack_mask;
    if (SONDE_WALK)
        writer->unwalked_mask =
            recording->options.stack_copy_size ? UINT32_MAX : recording->options.caller_only_mask;
    if (SONDE_WALK || SONDE_PROCESSES)
        writer->most_callers = recording->options.depth - 1;
    writer->slot_size = (uint32_t)recording->slot_size;
    sonde_size_tally(writer, SONDE_SAMPLES_ONLY);
#if SONDE_SAMPLES_ONLY
    writer->hook = &sonde_core.cpus[cpu].levels[level];
#else
    writer->hook = is_state ? &sonde_core.control : &sonde_core.cpus[cpu].levels[level];
    writer->timer = &recording->cpus[cpu]->timer;
#endif
    sonde_begin_ledger(&writer->ledger, recording, cpu,
                       is_state ? (unsigned)SONDE_LANE_STATE : level);
#if SONDE_WALK
    writer->frame_memory = sonde_allocate_cleared(&recording->memory, sonde_walk_memory(recording));
    if (!writer->frame_memory)
        return false;
    struct sonde_call_frame *frames = (struct sonde_call_frame *)writer->frame_memory;
    writer->spare_frames = frames;
    for (unsigned part = 0; part < SONDE_STACK_PARTS; part++)
        writer->parts[part].frames = frames += sonde_frames_per_walk(recording);
#endif
    return true;
}

static bool sonde_make_per_cpu(struct sonde_recording *recording)
{
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        struct sonde_per_cpu *made =
            (struct sonde_per_cpu *)sonde_allocate_cleared(&recording->memory, sizeof *made);
        recording->cpus[cpu] = made;
        if (!made)
            return false;
#if !SONDE_SAMPLES_ONLY
        uint64_t ticks =
            sonde_quotient(sonde_core.machine->ticks_per_second, recording->options.rate_hz);
        made->timer.period = !ticks                    ? 1
                             : ticks < UINTPTR_MAX / 2 ? (uintptr_t)ticks
                                                       : UINTPTR_MAX / 2;
        made->timer.seed = recording->id * 0x9e3779b9u + cpu * 0x85ebca6bu;
#endif
        for (unsigned level = 0; level < SONDE_WRITERS; level++) {
            if (SONDE_WRITERS > 1)
                SONDE_KEEP_IN_REGISTER(level);
            if (!sonde_make_writer(recording, cpu, level))
                return false;
        }
    }
    return true;
}

/* Deals the slots out: its share to the state lane, and the rest to events. */
static void sonde_make_pools(struct sonde_recording *recording)
{
    struct sonde_pool *events = &recording->pools[SONDE_EVENT_POOL];

    events->free = (uintptr_t)recording->slots;
#if !SONDE_SAMPLES_ONLY
    struct sonde_pool *state = &recording->pools[SONDE_STATE_POOL];
    for (; recording->state_slots < sonde_state_share(recording); recording->state_slots++) {
        struct sonde_slot *slot = (struct sonde_slot *)events->free;
        events->free = slot->link;
        slot->link = state->free;
        state->free = (uintptr_t)slot;
    }
#endif
    for (size_t i = 0; i < SONDE_COUNT_OF(recording->pools); i++) {
        struct sonde_pool *pool = &recording->pools[i];
        pool->full.last_link = (uintptr_t)&pool->full.oldest;
#if !SONDE_SAMPLES_ONLY
        pool->sealed.last_link = (uintptr_t)&pool->sealed.oldest;
#endif
    }
}

/* With `takes_all`, running out of memory just ends the buffer. */
static bool sonde_make_slots(struct sonde_recording *recording, bool takes_all)
{
    size_t size = recording->slot_size, wanted = (size_t)recording->options.buffer_size, made = 0;

    for (; made + size <= wanted; made += size) {
        struct sonde_slot *slot = (struct sonde_slot *)sonde_allocate(&recording->memory, size);
        if (!slot && !takes_all)
            return false;
        if (!slot)
            break;
        sonde_begin_chunk(&slot->header, recording, SONDE_CHUNK_RECORDS, 0, 0);
        slot->next_of_all = recording->slots;
        slot->link = (uintptr_t)recording->slots;
        recording->slots = slot;
        recording->slot_count++;
    }
    recording->options.buffer_size = made;
    sonde_make_pools(recording);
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

/* An array needs no `release`, and if `all_there_is` is not 0, the buffer takes up to that. */
static int sonde_make(struct sonde_recording **made, const struct sonde_options *options,
                      const struct sonde_memory *memory, size_t all_there_is,
                      void (*release)(struct sonde_recording *))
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
    recording->overwrites = options->mode == SONDE_RING;
    recording->slot_size = sonde_choose_slot_size(recording);
    sonde_fit_stacks(recording);
    if (!sonde_make_per_cpu(recording) || !sonde_make_aux(recording) ||
        !sonde_make_slots(recording, all_there_is != 0)) {
        if (release)
            release(recording);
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
    return sonde_make(recording, options, memory, 0, sonde_release);
}
#endif

int sonde_open_in(struct sonde_recording **recording, const struct sonde_options *options,
                  void *array, size_t size)
{
    struct sonde_array rest = {(uint8_t *)array, (uint8_t *)array + size};
    const struct sonde_memory memory = {SONDE_SAMPLES_ONLY ? NULL : sonde_take_from_array, NULL,
                                        &rest, size};
    size_t most = size < SONDE_MAX_BUFFER_SIZE ? size : SONDE_MAX_BUFFER_SIZE;
    return sonde_make(recording, options, &memory, options->buffer_size ? 0 : most, NULL);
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
        next = slot->next_of_all;
        sonde_hide_chunk(&slot->header);
        sonde_release_block(recording, slot, recording->slot_size);
    }
    for (unsigned cpu = 0; cpu < sonde_cpu_count() && recording->cpus[cpu]; cpu++) {
        struct sonde_per_cpu *per_cpu = recording->cpus[cpu];
        for (unsigned i = 0; i < SONDE_WRITERS; i++) {
            sonde_hide_chunk(&per_cpu->writers[i].ledger.header);
#if SONDE_WALK
            sonde_release_block(recording, per_cpu->writers[i].frame_memory,
                                sonde_walk_memory(recording));
#endif
        }
        sonde_release_block(recording, per_cpu, sizeof *per_cpu);
    }
    sonde_hide_chunk(&recording->refused.header);
    sonde_hide_chunk(&recording->description);
    sonde_release_block(recording, recording, sizeof *recording);
}
