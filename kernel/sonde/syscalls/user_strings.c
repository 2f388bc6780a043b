/* The strings that programs register: one index for equal texts of a user, up to a limit. */
#include "internal.h"

#if SONDE_SYSCALLS

#define SONDE_STRING_BLOCK_SIZE 4096

/* Strings are packed after it, each a struct sonde_string and its text. */
struct sonde_string_block {
    struct sonde_string_block *next;
    size_t used;
};

static struct sonde_string_block *sonde_string_blocks;

static size_t sonde_string_room(size_t size)
{
    return (sizeof(struct sonde_string) + size + SONDE_WORD - 1) / SONDE_WORD * SONDE_WORD;
}

/* Where the next string would go. It is not taken until its block's `used` grows. */
static struct sonde_string *sonde_next_string(size_t size)
{
    struct sonde_string_block *block = sonde_string_blocks;

    if (!block || block->used + sonde_string_room(size) > SONDE_STRING_BLOCK_SIZE) {
        block = (struct sonde_string_block *)sonde_port_allocate(SONDE_STRING_BLOCK_SIZE);
        if (!block)
            return NULL;
        block->next = sonde_string_blocks;
        block->used = sizeof *block;
        sonde_string_blocks = block;
    }
    return (struct sonde_string *)(void *)((uint8_t *)block + block->used);
}

static bool sonde_has_text(const struct sonde_string *string, const char *text, size_t size)
{
    if (string->size != size)
        return false;
    while (size && string->text[size - 1] == text[size - 1])
        size--;
    return !size;
}

intptr_t sonde_register_string(struct sonde_process *process, uintptr_t text, size_t size)
{
    if (size > SONDE_MAX_STRING_SIZE)
        return -SONDE_E2BIG;
    if (!size)
        return 0;
    struct sonde_string *string = sonde_next_string(size);
    if (!string)
        return -SONDE_ENOMEM;
    char *copy = (char *)(string + 1);
    if (!sonde_port_copy_in(copy, text, size))
        return -SONDE_EFAULT;

    size_t owned = 0;
    process->holds_strings = true;
    for (const struct sonde_string *known = sonde_core.strings; known; known = known->next) {
        if (known->owner == process->uid && sonde_has_text(known, copy, size))
            return (intptr_t)known->index;
        owned += known->owner == process->uid;
    }
    if (owned >= SONDE_USER_STRING_CAP)
        return -SONDE_ENOSPC;

    sonde_string_blocks->used += sonde_string_room(size);
    string->text = copy;
    string->size = (uint32_t)size;
    string->owner = process->uid;
    return (intptr_t)sonde_link_string(string);
}

/* An index keeps its text for as long as any recording or any process could still use it. */
void sonde_release_unused_strings(void)
{
    if (!sonde_string_blocks || sonde_core.recordings)
        return;
    for (const struct sonde_process *process = &sonde_core.kernel; process; process = process->next)
        if (process->holds_strings)
            return;

    for (struct sonde_string **link = &sonde_core.strings; *link;) {
        if ((*link)->owner == SONDE_ANY_USER)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    while (sonde_string_blocks) {
        struct sonde_string_block *block = sonde_string_blocks;
        sonde_string_blocks = block->next;
        sonde_port_release(block, SONDE_STRING_BLOCK_SIZE);
    }
}

#endif
