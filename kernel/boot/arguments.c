/* The kernel's command line: words of the form NAME or NAME=value. */
#include "boot/boot.h"

#define MAX_LINE 4096

static char words[MAX_LINE]; /* each ends with a NUL */
static size_t words_size;

void kernel_arguments_init(const char *line)
{
    words_size = format(words, sizeof words, "%s", line);
    for (size_t i = 0; i < words_size; i++) {
        if (words[i] == ' ')
            words[i] = '\0';
    }
}

/* The last one counts, so that a user's arguments override those before them. */
const char *kernel_argument(const char *name)
{
    const char *value = NULL;
    size_t length = strlen(name);
    for (const char *word = words; word < words + words_size; word += strlen(word) + 1) {
        if (length_until(word, '=') == length && memcmp(word, name, length) == 0)
            value = word + length + (word[length] == '=');
    }
    return value;
}

unsigned kernel_argument_number(const char *name, unsigned least, unsigned most, unsigned fallback)
{
    const char *value = kernel_argument(name);
    uint64_t number;
    if (!value)
        return fallback;
    if (parse_number(value, strlen(value), 10, most, &number) && number >= least)
        return number;
    kprintf("kernel: %s=: '%s' is not a number from %u to %u; taking %u\n", name, value, least,
            most, fallback);
    return fallback;
}
