/* Looks for steps in a script, and for an awaited text in what the guest has printed. */
#include "machine/foreign/steps.h"

const struct step *steps_find(const struct step_list *steps, size_t position, enum step_kind kind)
{
    for (; position < steps->count; position++)
        if (steps->items[position].kind == kind)
            return &steps->items[position];
    return NULL;
}

static void drop_returns(struct sonde_buffer *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->count; i++)
        if (text->items[i] != '\r')
            text->items[kept++] = text->items[i];
    text->count = kept;
}

bool steps_match(const char *text, struct sonde_buffer *heard)
{
    struct sonde_buffer wanted = {0};
    sonde_buffer_append(&wanted, text, strlen(text));
    drop_returns(&wanted);
    drop_returns(heard);
    size_t at = 0;
    while (wanted.count > 0 && at + wanted.count <= heard->count &&
           memcmp(heard->items + at, wanted.items, wanted.count) != 0)
        at++;
    bool is_found = at + wanted.count <= heard->count;
    sonde_buffer_drop(heard, is_found ? at + wanted.count : at);
    sonde_buffer_free(&wanted);
    return is_found;
}
