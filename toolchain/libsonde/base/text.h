/* Small jobs on text: UTF-8, base64, numbers as people type them, and spelling hints. */
#ifndef SONDE_BASE_TEXT_H
#define SONDE_BASE_TEXT_H

#include "base/bytes.h"

/* The length of the valid UTF-8 character at `text`, or 0 if there is none. It is the core's. */
size_t sonde_utf8_decode(const char *text, size_t size, uint32_t *character);
void sonde_utf8_append(struct sonde_buffer *buffer, uint32_t character);
/* True for what would steer a terminal: control characters, and marks that reorder text. */
bool sonde_is_control(uint32_t character);
static inline bool sonde_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* What follows a path's last slash. */
static inline const char *sonde_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* 0 to 15, or -1. */
int sonde_hex_digit(int character);
/* Appends the bytes. False if it is not base64. */
bool sonde_decode_base64(const char *text, size_t size, struct sonde_buffer *bytes);

/* Each takes the whole string or fails. */
bool sonde_parse_number(const char *text, uint64_t *number);        /* 42, 0x2a */
bool sonde_parse_size(const char *text, uint64_t *bytes);           /* 4096, 64K, 1.5MiB, 2GB */
bool sonde_parse_duration(const char *text, uint64_t *nanoseconds); /* 1.5 (s), 20ms, 5us, 7ns */

/* The word of a NULL-terminated list that was probably meant, or NULL. */
const char *sonde_nearest_word(const char *typed, const char *const *words);

#endif
