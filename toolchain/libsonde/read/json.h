/* A pull parser for JSON in memory. The caller asks for what it expects, and skips the rest:
 *
 *     for (sonde_json_enter(&json, '{'); sonde_json_member(&json);)
 *         if (sonde_json_is(&json, "pid"))
 *             pid = sonde_json_integer(&json);
 *         else
 *             sonde_json_skip(&json);
 *
 * After the first error every call gives false, 0 or "", so one check at the end is enough.
 * Comments and a comma before a closing bracket are accepted. */
#ifndef SONDE_READ_JSON_H
#define SONDE_READ_JSON_H

#include "base/bytes.h"

enum {
    SONDE_JSON_DEEPEST = 256,
    SONDE_JSON_LONGEST_STRING = 16 << 20,
    SONDE_JSON_LONGEST_LIST = 1 << 24
};

enum sonde_json_kind {
    SONDE_JSON_NOTHING, /* the end, or an error */
    SONDE_JSON_OBJECT,
    SONDE_JSON_ARRAY,
    SONDE_JSON_STRING,
    SONDE_JSON_NUMBER,
    SONDE_JSON_BOOLEAN,
    SONDE_JSON_NULL,
};

struct sonde_json {
    const char *start, *at, *end;
    const char *text; /* the last key or string: not NUL-terminated; until the next */
    size_t size;
    bool failed;
    bool is_cut_short;        /* it failed because the text ended */
    struct sonde_error error; /* with the line and column */
    unsigned depth;
    bool is_first; /* no comma is due */
    struct sonde_buffer unescaped;
};

void sonde_json_open(struct sonde_json *json, const char *text, size_t size);
void sonde_json_close(struct sonde_json *json);
/* Moves past a title or comments on top, to the first line that begins an object. False if none
 * of the first lines does. */
bool sonde_json_find_object(struct sonde_json *json);
/* Which of the NULL-terminated keys comes first in the text's object: its index, or -1. */
int sonde_json_first_key(const char *text, size_t size, const char *const *keys);
/* After the object: whether any text follows. Another object is an error that names `what`. */
bool sonde_json_has_more(struct sonde_json *json, const char *what);

enum sonde_json_kind sonde_json_peek(struct sonde_json *json);
/* Steps into an object ('{') or an array ('['). */
bool sonde_json_enter(struct sonde_json *json, char bracket);
/* Each is true if a value follows, which the caller must read or skip; false after the closing
 * bracket. `member` leaves the key in `text`. */
bool sonde_json_member(struct sonde_json *json);
bool sonde_json_element(struct sonde_json *json);
/* The same for a list that the caller keeps in memory, and has `count` elements of so far. */
bool sonde_json_kept_element(struct sonde_json *json, size_t count);

/* Leaves it in `text` and `size`. */
bool sonde_json_string(struct sonde_json *json);
/* Exact over 64 bits. A negative one is in two's complement; 1.0, 1e3 and "0x10" will do. */
uint64_t sonde_json_integer(struct sonde_json *json);
/* An array of them, up to `capacity`; any more are skipped. Returns how many it stored. */
size_t sonde_json_integers(struct sonde_json *json, uint64_t *numbers, size_t capacity);
double sonde_json_real(struct sonde_json *json);
bool sonde_json_boolean(struct sonde_json *json);
void sonde_json_skip(struct sonde_json *json);
/* Skips a value and returns its place, for sonde_json_seek() to come back to. */
const char *sonde_json_postpone(struct sonde_json *json);
void sonde_json_seek(struct sonde_json *json, const char *place);

/* Records an error of the caller's own at the present position. Returns false. */
bool sonde_json_fail(struct sonde_json *json, const char *format, ...) SONDE_PRINTF(2, 3);
/* The same, for something missing; at the end of the text that means it was cut short. */
bool sonde_json_expected(struct sonde_json *json, const char *what);

/* Whether the last key or string is this word. */
static inline bool sonde_json_is(const struct sonde_json *json, const char *word)
{
    return json->size == strlen(word) && memcmp(json->text, word, json->size) == 0;
}

#endif
