/* Fast buffered output to a file, a descriptor or memory. A failed write is remembered and later
 * ones are dropped, so only closing needs a check. */
#ifndef SONDE_BASE_OUTPUT_H
#define SONDE_BASE_OUTPUT_H

#include "base/bytes.h"

struct sonde_output {
    struct sonde_buffer buffer;
    int descriptor;   /* -1: all stays in the buffer */
    int failure;      /* the errno of the first failed write; long loops should stop at it */
    uint64_t flushed; /* bytes that have left the buffer */
    bool owns_descriptor;
    char *path;
    struct sonde_temporary *temporary;
};

/* NULL or "-" is standard output. A regular file is written beside `path` and takes its place on
 * closing, so a failure leaves the old file. A device or pipe is written directly. */
bool sonde_output_open(struct sonde_output *output, const char *path, struct sonde_error *error);
void sonde_output_to_descriptor(struct sonde_output *output, int descriptor);
/* The result is output->buffer; release it with sonde_output_discard(). */
void sonde_output_to_memory(struct sonde_output *output);

void sonde_output_flush(struct sonde_output *output);
/* A reader that has gone away (`| head`) is not an error. */
bool sonde_output_close(struct sonde_output *output, struct sonde_error *error);
void sonde_output_discard(struct sonde_output *output);
/* Deletes the files of all outputs that are still open. Safe in a signal handler. */
void sonde_remove_unfinished_outputs(void);

/* How many bytes have been put. */
static inline uint64_t sonde_output_size(const struct sonde_output *output)
{
    return output->flushed + output->buffer.count;
}

void sonde_output_make_room(struct sonde_output *output, size_t size);

/* Adds `size` bytes for the caller to fill. */
static inline char *sonde_put_space(struct sonde_output *output, size_t size)
{
    if (size >= output->buffer.capacity - output->buffer.count)
        sonde_output_make_room(output, size);
    output->buffer.count += size;
    return (char *)output->buffer.items + (output->buffer.count - size);
}

static inline void sonde_put_bytes(struct sonde_output *output, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(sonde_put_space(output, size), bytes, size);
}

static inline void sonde_put_zeros(struct sonde_output *output, size_t count)
{
    if (count > 0)
        memset(sonde_put_space(output, count), 0, count);
}

static inline void sonde_put_char(struct sonde_output *output, char character)
{
    *sonde_put_space(output, 1) = character;
}

static inline void sonde_put(struct sonde_output *output, const char *text)
{
    sonde_put_bytes(output, text, strlen(text));
}

void sonde_put_unsigned(struct sonde_output *output, uint64_t number);
void sonde_put_signed(struct sonde_output *output, int64_t number);
/* In base 10 or 16, right-aligned in `width` columns with `fill` before it. */
void sonde_put_padded(struct sonde_output *output, uint64_t number, unsigned base, size_t width,
                      char fill);
/* The low `size` bytes of the value, little-endian. */
void sonde_put_binary(struct sonde_output *output, uint64_t value, size_t size);
void sonde_put_format(struct sonde_output *output, const char *format, ...) SONDE_PRINTF(2, 3);
/* With its quotes; NULL gives null. A byte that is not UTF-8 becomes the text \xNN. */
void sonde_put_json(struct sonde_output *output, const char *text);
/* The same, after a key with its punctuation, which is put as it is. */
void sonde_put_json_after(struct sonde_output *output, const char *key, const char *text);
/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void sonde_put_printable(struct sonde_output *output, const char *text);
/* The same, as a new string. */
char *sonde_printable_copy(const char *text);

#endif
