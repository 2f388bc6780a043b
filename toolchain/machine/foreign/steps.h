/* A script for the guest's console: wait for a text, type a line, start the recording. */
#ifndef MACHINE_FOREIGN_STEPS_H
#define MACHINE_FOREIGN_STEPS_H

#include "base/bytes.h"

enum step_kind {
    STEP_EXPECT,
    STEP_SEND,
    STEP_START,
};

struct step {
    enum step_kind kind;
    const char *text;
};

struct step_list {
    struct step *items;
    size_t count, capacity;
};

/* The first step of that kind from `position` on, or NULL. */
const struct step *steps_find(const struct step_list *steps, size_t position, enum step_kind kind);
/* True if `heard` holds the text, whatever carriage returns either has. What cannot matter to a
 * later search is taken out of `heard`. */
bool steps_match(const char *text, struct sonde_buffer *heard);

#endif
