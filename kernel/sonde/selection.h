/* Reads "PROVIDER[:KEYWORDS[:LEVEL]],…", which selects events: for kernels and tools alike. */
#ifndef SONDE_SELECTION_H
#define SONDE_SELECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SONDE_MAX_RULES 16
#define SONDE_MAX_SELECTION 1024 /* characters */
#define SONDE_MAX_PROVIDER_NAME 64
#define SONDE_VERBOSE 5 /* the highest level */

/* One item of a selection. */
struct sonde_rule {
    uint64_t keywords;
    uint32_t name_hash;
    uint8_t name_size;
    uint8_t is_prefix; /* the name ended in a star */
    uint16_t level;
};

struct sonde_selection {
    uint64_t count;
    struct sonde_rule rules[SONDE_MAX_RULES];
};

/* The part of a text that is being read, and what is wrong with it, if anything. */
struct sonde_part {
    const char *text;
    size_t start, end;
    const char *mistake;
};

/* For printf: the message about a part that has a mistake. */
#define SONDE_MISTAKE_FORMAT "'%.*s' at column %d: %s"
#define SONDE_MISTAKE_ARGUMENTS(part)                                                    \
    (int)((part).end - (part).start), (part).text + (part).start, (int)(part).start + 1, \
        (part).mistake

/* FNV-1a. */
static inline uint32_t sonde_hash_name(const char *name, size_t size)
{
    uint32_t hash = 2166136261u;
    while (size--)
        hash = (hash ^ (uint8_t)*name++) * 16777619u;
    return hash;
}

static inline bool sonde_is_name_character(char character)
{
    return ((character | ' ') >= 'a' && (character | ' ') <= 'z') ||
           (character >= '0' && character <= '9') || character == '-' || character == '_' ||
           character == '.';
}

/* Moves to the part that begins at `start`, and ends before a colon, a comma or `other_end`. */
static inline void sonde_take_part(struct sonde_part *part, size_t start, char other_end)
{
    const char *text = part->text;
    part->start = part->end = start;
    while (text[part->end] && text[part->end] != ':' && text[part->end] != ',' &&
           text[part->end] != other_end)
        part->end++;
}

static inline bool sonde_reject(struct sonde_part *part, const char *mistake)
{
    part->mistake = mistake;
    return false;
}

static inline bool sonde_read_name(struct sonde_part *part, struct sonde_rule *rule)
{
    const char *name = part->text + part->start;
    size_t size = part->end - part->start;

    if (!size)
        return sonde_reject(part, "a provider's name is missing");
    rule->is_prefix = name[size - 1] == '*';
    size -= rule->is_prefix;
    if (size > SONDE_MAX_PROVIDER_NAME)
        return sonde_reject(part, "a name has 64 characters at most");
    for (size_t i = 0; i < size; i++)
        if (!sonde_is_name_character(name[i]))
            return sonde_reject(part, "a name has letters, digits, - _ and . and may end in *");
    rule->name_size = (uint8_t)size;
    rule->name_hash = sonde_hash_name(name, size);
    return true;
}

static inline bool sonde_read_keywords(struct sonde_part *part, struct sonde_rule *rule)
{
    const char *digit = part->text + part->start, *end = part->text + part->end;

    if (digit == end || (end - digit == 1 && *digit == '*'))
        return true;
    if (end - digit > 2 && digit[0] == '0' && (digit[1] | ' ') == 'x')
        digit += 2;
    for (rule->keywords = 0; digit < end; digit++) {
        bool is_decimal = *digit >= '0' && *digit <= '9';
        if (!is_decimal && ((*digit | ' ') < 'a' || (*digit | ' ') > 'f'))
            return sonde_reject(part, "keywords are hexadecimal, such as 0x1F");
        if (rule->keywords >> 60)
            return sonde_reject(part, "keywords have 64 bits at most");
        rule->keywords =
            rule->keywords << 4 | (unsigned)(is_decimal ? *digit - '0' : (*digit | ' ') - 'a' + 10);
    }
    return true;
}

static inline bool sonde_read_level(struct sonde_part *part, struct sonde_rule *rule)
{
    if (part->start == part->end)
        return true;
    rule->level = (uint16_t)(part->text[part->start] - '0');
    return (part->end - part->start == 1 && rule->level <= SONDE_VERBOSE) ||
           sonde_reject(part, "a level is from 0 to 5");
}

/* Reads ":KEYWORDS:LEVEL" after the part. What is left out selects everything. */
static inline bool sonde_read_filter(struct sonde_part *part, struct sonde_rule *rule, char end)
{
    rule->keywords = ~(uint64_t)0;
    rule->level = SONDE_VERBOSE;
    if (part->text[part->end] != ':')
        return true;
    sonde_take_part(part, part->end + 1, end);
    if (!sonde_read_keywords(part, rule))
        return false;
    if (part->text[part->end] != ':')
        return true;
    sonde_take_part(part, part->end + 1, end);
    if (!sonde_read_level(part, rule))
        return false;
    if (part->text[part->end] != ':')
        return true;
    sonde_take_part(part, part->end + 1, end);
    return sonde_reject(part, "nothing follows the level; a comma separates providers");
}

/* If it returns false, `part` tells of the mistake. */
static inline bool sonde_read_selection(const char *text, struct sonde_selection *selection,
                                        struct sonde_part *part)
{
    part->text = text;
    selection->count = 0;
    for (size_t start = 0;; start = part->end + 1) {
        sonde_take_part(part, start, 0);
        if (selection->count == SONDE_MAX_RULES)
            return sonde_reject(part, "a selection has 16 providers at most");
        struct sonde_rule *rule = &selection->rules[selection->count++];
        if (!sonde_read_name(part, rule) || !sonde_read_filter(part, rule, 0))
            return false;
        if (part->end > SONDE_MAX_SELECTION)
            return sonde_reject(part, "a selection has 1024 characters at most");
        if (!text[part->end])
            return true;
    }
}

#endif
