/* Chunks as lines of text, for a kernel whose only way out is its console. */
#include "internal.h"

/* How long a log waits for another CPU's hook, which a panic may have stopped for good. */
#define SONDE_LOG_PATIENCE ((uintptr_t)1 << 24)

struct sonde_console {
    void (*put_char)(char);
};

static void sonde_log_text(const struct sonde_console *console, const char *text)
{
    while (*text)
        console->put_char(*text++);
}

static void sonde_log_hex(const struct sonde_console *console, uint32_t value, const char *after)
{
    for (int digits = 0; digits < 8; digits++, value <<= 4)
        console->put_char((char)((value >> 28) + (value >> 28 < 10 ? '0' : 'a' - 10)));
    sonde_log_text(console, after);
}

static void sonde_log_base64(const struct sonde_console *console, const uint8_t *bytes, size_t size)
{
    for (size_t start = 0; start < size; start += 3)
        for (size_t i = 0; i < 4; i++)
            console->put_char(sonde_base64_character(bytes + start, size - start, i));
}

static bool sonde_log_chunk(void *context, const struct sonde_chunk_header *header,
                            const void *payload)
{
    const struct sonde_console *console = (const struct sonde_console *)context;
    uint32_t total = (uint32_t)sizeof *header + header->length;
    uint8_t line[SONDE_LOG_LINE_BYTES];

    for (uint32_t offset = 0; offset < total; offset += sizeof line) {
        size_t size = 0;
        for (uint32_t at = offset; at < total && size < sizeof line; at++)
            line[size++] = at < sizeof *header ? ((const volatile uint8_t *)header)[at]
                                               : ((const uint8_t *)payload)[at - sizeof *header];
        sonde_log_text(console, SONDE_LOG_PREFIX);
        sonde_log_hex(console, header->checksum, ":");
        sonde_log_hex(console, offset, ":");
        sonde_log_base64(console, line, size);
        console->put_char(':');
        sonde_log_hex(console, sonde_log_line_checksum(header->checksum, offset, line, size),
                      "@\n");
        /* A header left on the stack would be found, in a search of RAM, without its payload. */
        *(volatile uint8_t *)line = 0;
    }
    return true;
}

void sonde_write_log(struct sonde_recording *recording, void (*put_char)(char))
{
    struct sonde_console console = {put_char};
    sonde_snapshot_within(recording, SONDE_LOG_PATIENCE, sonde_log_chunk, &console);
}

#if !SONDE_SAMPLES_ONLY
void sonde_drain_to_log(struct sonde_recording *recording, void (*put_char)(char))
{
    struct sonde_console console = {put_char};
    sonde_drain(recording, true, sonde_log_chunk, &console);
}
#endif
