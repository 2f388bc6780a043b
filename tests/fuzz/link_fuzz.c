/* What a guest sends: link frames, the files and chunks inside them, and serial text. */
#include "machine/capture.h"
#include "machine/foreign/serial_tap.h"
#include "machine/guest/delivery.h"
#include "target.h"

static void read_as_link(struct sonde_bytes input, size_t portion, struct capture *capture)
{
    struct link_reader reader = {0};
    struct delivery delivery;
    delivery_open(&delivery, NULL, NULL);
    bool is_well = true;
    while (is_well && sonde_bytes_left(&input) > 0) {
        size_t size = SONDE_MIN(portion, sonde_bytes_left(&input));
        struct sonde_bytes part = sonde_bytes_of(sonde_bytes_take(&input, size), size);
        struct link_piece piece;
        enum link_result result;
        while (is_well && (result = link_next(&reader, &part, &piece)) != LINK_NEEDS_MORE) {
            is_well = result == LINK_HAS_PIECE;
            if (is_well && piece.channel == LINK_RECORDING)
                capture_stream(capture, piece.bytes, piece.size);
            if (is_well && piece.channel == LINK_FILES)
                is_well = delivery_receive(&delivery, piece.bytes, piece.size, NULL);
        }
    }
    capture_end_stream(capture);
    delivery_close(&delivery);
}

static void read_as_serial_text(struct sonde_bytes input)
{
    struct sonde_buffer frames = {0}, text = {0};
    serial_tap_split(&(struct serial_tap){0}, input, &frames, &text);
    sonde_buffer_free(&frames);
    sonde_buffer_free(&text);
}

/* The first byte is the size of the portions in which the rest arrives. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sonde_bytes input = sonde_bytes_of(data, size);
    size_t portion = sonde_bytes_integer(&input, 1) + 1;
    /* A capture that has failed writes nothing, but still judges every chunk. */
    struct capture capture = {.file = -1, .has_failed = true};
    sonde_buffer_append(&capture.kernel_id, "id", 2);
    read_as_link(input, portion, &capture);
    capture_close(&capture);
    read_as_serial_text(input);
    return 0;
}
