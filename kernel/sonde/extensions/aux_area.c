/* The AUX area: a ring of blocks, each one chunk, so that a dead kernel's RAM holds the trace. */
#include "../tasks/internal.h"

#if SONDE_AUX_AREA

#define SONDE_AUX_PAYLOAD (SONDE_AUX_BLOCK_SIZE - sizeof(struct sonde_chunk_header))

static struct sonde_chunk_header *sonde_aux_chunk(const struct sonde_aux_area *area,
                                                  uint32_t sequence)
{
    return (struct sonde_chunk_header *)area->blocks[sequence & (area->block_count - 1)];
}

bool sonde_make_aux(struct sonde_recording *recording)
{
    struct sonde_aux_area *area = &recording->aux;
    uint32_t count = 2;

    if (!recording->options.aux_size)
        return true;
    while (count * SONDE_AUX_BLOCK_SIZE < recording->options.aux_size)
        count *= 2;
    recording->options.aux_size = count * SONDE_AUX_BLOCK_SIZE;
    area->blocks = (void **)sonde_allocate_cleared(&recording->memory, count * sizeof(void *));
    area->block_count = area->blocks ? count : 0;
    for (uint32_t i = 0; i < area->block_count; i++)
        if (!(area->blocks[i] = sonde_allocate_cleared(&recording->memory, SONDE_AUX_BLOCK_SIZE)))
            return false;
    return area->blocks != NULL;
}

static void sonde_free_oldest_aux(struct sonde_aux_area *area)
{
    sonde_hide_chunk(sonde_aux_chunk(area, area->first++));
}

static void sonde_seal_aux(struct sonde_aux_area *area)
{
    if (!area->open)
        return;
    sonde_seal_chunk(area->open, area->open + 1);
    area->open = NULL;
}

void sonde_release_aux(struct sonde_recording *recording)
{
    struct sonde_aux_area *area = &recording->aux;

    while (area->first != area->end)
        sonde_free_oldest_aux(area);
    for (uint32_t i = 0; i < area->block_count; i++)
        sonde_release_block(recording, area->blocks[i], SONDE_AUX_BLOCK_SIZE);
    sonde_release_block(recording, area->blocks, area->block_count * sizeof(void *));
}

/* A ring makes room by giving up its oldest chunk. */
static void sonde_open_aux(struct sonde_recording *recording)
{
    struct sonde_aux_area *area = &recording->aux;

    if (area->end - area->first == area->block_count)
        sonde_free_oldest_aux(area);
    area->open = sonde_aux_chunk(area, area->end);
    sonde_begin_chunk(area->open, recording, SONDE_CHUNK_AUX, 0, 0);
    area->open->sequence = area->end++;
    area->open->base_time = sonde_now();
    sonde_copy(area->open + 1, &area->offset, SONDE_AUX_OFFSET_SIZE);
    area->open->length = SONDE_AUX_OFFSET_SIZE;
    sonde_show_chunk(area->open);
}

static void sonde_append_aux(struct sonde_recording *recording, const uint8_t *bytes, size_t size)
{
    struct sonde_aux_area *area = &recording->aux;

    for (size_t piece; size; bytes += piece, size -= piece) {
        if (!area->open)
            sonde_open_aux(recording);
        uint32_t length = area->open->length;
        piece = size < SONDE_AUX_PAYLOAD - length ? size : SONDE_AUX_PAYLOAD - length;
        sonde_copy((uint8_t *)(area->open + 1) + length, bytes, piece);
        SONDE_STORE(area->open->length, (uint32_t)(length + piece), RELEASE);
        area->offset += piece;
        if (length + piece == SONDE_AUX_PAYLOAD) {
            sonde_seal_aux(area);
#if SONDE_NOTICES
            sonde_port_chunk_sealed();
#endif
        }
    }
}

static size_t sonde_aux_room(const struct sonde_aux_area *area)
{
    size_t free_blocks = area->block_count - (area->end - area->first);
    return free_blocks * (SONDE_AUX_PAYLOAD - SONDE_AUX_OFFSET_SIZE) +
           (area->open ? SONDE_AUX_PAYLOAD - area->open->length : 0);
}

static bool sonde_traces(const struct sonde_recording *recording)
{
    return recording->is_on && recording->aux.blocks && (recording->mask & SONDE_MASK(SONDE_AUX));
}

bool sonde_aux_is_on(void)
{
    SONDE_EACH_RECORDING(recording) {
        if (sonde_traces(recording))
            return true;
    }
    return false;
}

static const struct sonde_task *sonde_calling_task(void)
{
#if SONDE_TASKS
    return sonde_current_task();
#else
    return NULL;
#endif
}

static bool sonde_traces_task(const struct sonde_recording *recording,
                              const struct sonde_task *task)
{
    if (!sonde_traces(recording))
        return false;
#if SONDE_SYSCALLS
    /* Its own reader would make more trace than it reads. */
    if (task->process == recording->holder && recording->holder != recording->root)
        return false;
#endif
#if SONDE_TASKS
    return recording->member_bit & task->process->recordings;
#else
    (void)task;
    return true;
#endif
}

const struct sonde_options *sonde_aux_wanted(uint32_t *recording_id)
{
    SONDE_EACH_RECORDING(recording) {
        if (sonde_traces_task(recording, sonde_calling_task())) {
            *recording_id = recording->id;
            return &recording->options;
        }
    }
    return NULL;
}

static void sonde_announce_range(struct sonde_recording *recording, const struct sonde_task *task,
                                 size_t size, size_t lost)
{
    const uint64_t fields[] = {recording->options.trace_kind, recording->aux.offset - size, size,
                               lost};
    const struct sonde_entry entry = {SONDE_AUX, SONDE_COUNT_OF(fields), fields, NULL, NULL};
    struct sonde_hook *hook = SONDE_ENTER(SONDE_AUX);

    if (!hook)
        return;
#if SONDE_TASKS
    hook->thread = (sonde_thread_id)task->id;
#endif
    (void)task;
    SONDE_EACH_WANTING(writer, hook, SONDE_MASK(SONDE_AUX)) {
        if (writer->recording == recording)
            sonde_write_entry(writer, &entry);
    }
    sonde_leave(hook);
}

void sonde_write_aux_of(const struct sonde_task *task, uint32_t recording_id, const void *bytes,
                        size_t size)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->id != recording_id || !sonde_traces_task(recording, task))
            continue;
        bool fits =
            recording->options.mode == SONDE_RING || size <= sonde_aux_room(&recording->aux);
        size_t kept = fits ? size : 0;
        sonde_append_aux(recording, (const uint8_t *)bytes, kept);
        sonde_announce_range(recording, task, kept, size - kept);
    }
}

void sonde_write_aux(uint32_t recording_id, const void *bytes, size_t size)
{
    sonde_write_aux_of(sonde_calling_task(), recording_id, bytes, size);
}

bool sonde_give_aux(const struct sonde_recording *recording, sonde_chunk_sink *sink, void *context)
{
    for (uint32_t sequence = recording->aux.first; sequence != recording->aux.end; sequence++) {
        const struct sonde_chunk_header *chunk = sonde_aux_chunk(&recording->aux, sequence);
        if (!sonde_give_sealed(recording, chunk, chunk + 1, sink, context))
            return false;
    }
    return true;
}

/* The open chunk goes too, so that no event is read before its bytes. */
bool sonde_drain_aux(struct sonde_recording *recording, sonde_chunk_sink *sink, void *context)
{
    struct sonde_aux_area *area = &recording->aux;

    if (area->is_shared)
        return true;
    sonde_seal_aux(area);
    for (; area->first != area->end; sonde_free_oldest_aux(area)) {
        const struct sonde_chunk_header *chunk = sonde_aux_chunk(area, area->first);
        if (!sink(context, chunk, chunk + 1))
            return false;
    }
    return true;
}

size_t sonde_share_aux(struct sonde_recording *recording, void *const **blocks)
{
    recording->aux.is_shared = true;
    *blocks = recording->aux.blocks;
    return recording->aux.block_count;
}

int sonde_take_aux(struct sonde_recording *recording, struct sonde_aux_window *window)
{
    struct sonde_aux_area *area = &recording->aux;

    if (!area->blocks || (int32_t)(area->end - window->first) < 0)
        return -SONDE_EINVAL;
    sonde_seal_aux(area);
    while ((int32_t)(window->first - area->first) > 0)
        sonde_free_oldest_aux(area);
    window->first = area->first;
    window->end = area->end;
    window->block_count = area->block_count;
    return 0;
}

#endif
