/* Builds JSON text in a buffer that grows. After a failed allocation the text is worthless. */
#ifndef SONDE_READ_PRINT_H
#define SONDE_READ_PRINT_H

#include "support.h"

struct sonde_printer {
    struct sonde_heap heap;
    struct sonde_vector text;
};

/* Room for `size` more bytes, or NULL. */
static inline char *sonde_print_room(struct sonde_printer *out, size_t size)
{
    if (size >= out->text.room - out->text.count &&
        !sonde_vector_reserve(&out->heap, &out->text, out->text.count + size))
        return NULL;
    return (char *)out->text.items + out->text.count;
}

static inline void sonde_print_char(struct sonde_printer *out, char character)
{
    char *at = sonde_print_room(out, 1);
    if (at) {
        *at = character;
        out->text.count++;
    }
}

/* For our own words: at most SONDE_LONGEST_WORD bytes, with nothing to escape. */
#define SONDE_LONGEST_WORD 40
void sonde_print(struct sonde_printer *out, const char *word);
/* A comma, unless an object or array has just been opened. */
void sonde_print_comma(struct sonde_printer *out);
void sonde_print_key(struct sonde_printer *out, const char *word);
void sonde_print_quoted(struct sonde_printer *out, const char *word);

void sonde_print_unsigned(struct sonde_printer *out, uint64_t number);
void sonde_print_signed(struct sonde_printer *out, uint64_t number);
/* Each with its quotes. A byte that is not UTF-8 becomes the text \xNN. */
void sonde_print_string(struct sonde_printer *out, struct sonde_slice text);
void sonde_print_hex(struct sonde_printer *out, struct sonde_slice data);
void sonde_print_base64(struct sonde_printer *out, struct sonde_slice data);

/* Members of the object that is open. */
void sonde_print_fields(struct sonde_printer *out, struct sonde_source *source,
                        const struct sonde_record *record, uint32_t type);
void sonde_print_stack(struct sonde_printer *out, const struct sonde_record *record,
                       unsigned word_size);

#endif
