/* Memory that lasts for one command line, and the growing texts and lists made of it. */
#include "shell.h"
#include <err.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
    struct allocation *older;
};

static struct allocation *newest;

void *allocate(size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        errx(STATUS_MISUSE, "out of memory");
    allocation->older = newest;
    newest = allocation;
    return allocation + 1;
}

void release_allocations(void)
{
    while (newest) {
        struct allocation *older = newest->older;
        free(newest);
        newest = older;
    }
}

/* Makes room for one more item, and for the zero that follows it. */
static void *grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count + 2 <= *capacity)
        return items;
    *capacity = 2 * count + 16;
    void *grown = allocate(*capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

void text_add(struct text *text, char character)
{
    text->characters = grow(text->characters, text->length, &text->capacity, 1);
    text->characters[text->length++] = character;
}

char *text_take(struct text *text)
{
    char *characters = text->characters ? text->characters : allocate(1);
    *text = (struct text){0};
    return characters;
}

void words_add(struct words *words, char *word)
{
    words->items = grow(words->items, words->count, &words->capacity, sizeof word);
    words->items[words->count++] = word;
}
