/* Chunks as binary frames, for a UART that is too slow for the log's text. */
#include "../format/framing.h"
#include "internal.h"

#if !SONDE_SAMPLES_ONLY

#define SONDE_SERIAL_PATIENCE ((uintptr_t)1 << 24)
/* For a host that joins late, or to which noise has cost the first. */
#define SONDE_CHUNKS_PER_DESCRIPTION 16

struct sonde_uart {
    void (*put_char)(char);
    const struct sonde_recording *recording;
    bool has_sent;
};

/* Watermarks are left out: the host sorts what it has, and needs none. */
static bool sonde_send_chunk(void *context, const struct sonde_chunk_header *header,
                             const void *payload)
{
    struct sonde_uart *uart = (struct sonde_uart *)context;
    const struct sonde_recording *recording = uart->recording;
    uart->has_sent = true;
    if (header->kind != SONDE_CHUNK_WATERMARK)
        sonde_frame_chunk(header, payload, uart->put_char);
    if (recording->is_on && header->kind == SONDE_CHUNK_RECORDS &&
        header->sequence % SONDE_CHUNKS_PER_DESCRIPTION == SONDE_CHUNKS_PER_DESCRIPTION - 1)
        sonde_frame_chunk(&recording->description, recording->description_payload, uart->put_char);
    return true;
}

void sonde_write_serial(struct sonde_recording *recording, void (*put_char)(char))
{
    struct sonde_uart uart = {put_char, recording, false};
    sonde_snapshot_within(recording, SONDE_SERIAL_PATIENCE, sonde_send_chunk, &uart);
}

/* Every chunk pays for a header, so they are left to fill, unless the line is quiet for 250 ms. */
void sonde_drain_to_serial(struct sonde_recording *recording, void (*put_char)(char))
{
    struct sonde_uart uart = {put_char, recording, false};
    static uint64_t last_sent;
    bool is_overdue = sonde_now() - last_sent > sonde_core.machine->ticks_per_second >> 2;
    sonde_drain(recording, is_overdue, sonde_send_chunk, &uart);
    if (uart.has_sent || is_overdue)
        last_sent = sonde_now();
}

#endif
