/* Splits text that has a size, and no NUL at its end, into words and numbers. */
#ifndef SONDE_IMPORT_WORDS_H
#define SONDE_IMPORT_WORDS_H

#include "model/import.h"

struct sonde_text sonde_text_between(const char *start, const char *end);
struct sonde_text sonde_text_trimmed(struct sonde_text text);

bool sonde_text_is(struct sonde_text text, const char *string);
bool sonde_text_contains(struct sonde_text text, const char *string);
/* Each shortens the text if it begins or ends that way. */
bool sonde_text_drop_prefix(struct sonde_text *text, const char *prefix);
bool sonde_text_drop_suffix(struct sonde_text *text, const char *suffix);

/* Each takes a word off one end of a trimmed text, and leaves it trimmed. */
struct sonde_text sonde_text_take_word(struct sonde_text *text);
struct sonde_text sonde_text_take_last_word(struct sonde_text *text);
/* Takes off what precedes the first separator, and that; or everything. */
struct sonde_text sonde_text_take_until(struct sonde_text *text, char separator);

/* Digits alone, in base 10 or 16, that fit in 64 bits. */
bool sonde_text_number(struct sonde_text text, unsigned base, uint64_t *number);
/* 12 or 12.5. The fraction is in billionths, and further digits are dropped. */
bool sonde_text_decimal(struct sonde_text text, uint64_t *whole, uint64_t *fraction);

/* Undoes the \xNN that kept a name from breaking a line. The result may lie in `storage`. */
struct sonde_text sonde_text_unescaped(struct sonde_text text, struct sonde_buffer *storage);

#endif
