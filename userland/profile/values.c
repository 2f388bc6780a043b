/* Reads the values of options: numbers, sizes, choices, event types and command lines. */
#include "profile.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sonde/read/sonde_read.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns what follows the digits, or null if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && errno == 0 ? end : NULL;
}

uint64_t parse_number(const char *what, const char *text, uint64_t smallest, uint64_t largest)
{
    uint64_t value;
    const char *rest = read_digits(text, &value);
    if (!rest || *rest || value < smallest || value > largest)
        fail("%s must be a number from %" PRIu64 " to %" PRIu64 ", not '%s'", what, smallest,
             largest, text);
    return value;
}

/* K, M or G, in either case and with B or iB or without, as a shift; -1 for anything else. */
static int unit_shift(const char *unit)
{
    static const char letters[] = "KMG";
    if (!*unit)
        return 0;
    const char *letter = strchr(letters, toupper((unsigned char)*unit++));
    if (!letter ||
        (*unit && strcmp(unit, "B") != 0 && strcmp(unit, "b") != 0 && strcmp(unit, "iB") != 0))
        return -1;
    return 10 * (int)(letter - letters + 1);
}

uint64_t parse_size(const char *what, const char *text, uint64_t smallest, uint64_t largest)
{
    uint64_t value;
    const char *unit = read_digits(text, &value);
    int shift = unit ? unit_shift(unit) : -1;
    if (shift < 0 || value > largest >> shift || value << shift < smallest) {
        bool is_large = largest >> 20;
        fail("%s must be a size from %" PRIu64 "K to %" PRIu64 "%c, not '%s'", what, smallest >> 10,
             largest >> (is_large ? 20 : 10), is_large ? 'M' : 'K', text);
    }
    return value << shift;
}

int parse_choice(const char *what, const char *text, const char *const choices[])
{
    char list[128];
    size_t length = 0;
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0)
            return i;
        const char *separator = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        length += snprintf(list + length, sizeof list - length, "%s%s", separator, choices[i]);
    }
    fail("%s must be %s, not '%s'", what, list, text);
}

static uint64_t parse_event_type(const char *text, size_t length)
{
    uint32_t mask = sonde_mask_named(text, length);
    if (mask)
        return mask;
    fprintf(stderr, "Unknown event type '%.*s' specified.\n", (int)length, text);
    exit(failure_status());
}

uint64_t parse_event_types(const char *text)
{
    uint64_t mask = 0;
    do {
        size_t length = strcspn(text, ",");
        mask |= parse_event_type(text, length);
        text += length;
    } while (*text++);
    return mask;
}

void print_event_types(const char *separator)
{
    for (unsigned type = 0; type < SONDE_TYPE_LIMIT; type++)
        if (sonde_type_row(type)->role == SONDE_ROLE_LISTED)
            printf("%s%s", type > 0 ? separator : "", sonde_type_row(type)->name);
    printf("\n");
}

/* Copies one word, without the quotes and backslashes that a shell would take away. */
static void take_word(const char **text, char **copy)
{
    char quote = '\0';
    const char *next = *text;
    for (; *next && (quote || !isspace((unsigned char)*next)); next++) {
        if (*next == quote)
            quote = '\0';
        else if (!quote && (*next == '\'' || *next == '"'))
            quote = *next;
        else if (*next == '\\' && next[1] &&
                 (!quote || (quote == '"' && strchr("\"\\$`", next[1]))))
            *(*copy)++ = *++next;
        else
            *(*copy)++ = *next;
    }
    if (quote)
        fail("the command has a %c that is not closed", quote);
    *(*copy)++ = '\0';
    *text = next;
}

char **split_command(const char *text)
{
    size_t size = strlen(text) + 1, count = 0;
    char **words = calloc(size, sizeof *words + 1); /* the pointers, then the characters */
    if (!words)
        fail("out of memory");
    char *copy = (char *)(words + size);
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else {
            words[count++] = copy;
            take_word(&text, &copy);
        }
    }
    if (!count)
        fail("the command is empty");
    return words;
}
