/* How a run ended, and where each CPU and thread then was, as the recording keeps it. */
#ifndef MACHINE_ENDING_H
#define MACHINE_ENDING_H

#include "machine/capture.h"
#include "machine/outcome.h"

struct last_frame {
    uint64_t address;
    bool is_return, is_kernel; /* an outer frame that is no return was interrupted by a trap */
};

struct last_stack {
    enum sonde_last_role role;
    unsigned cpu;
    uint64_t pid, tid;
    char *note; /* such as a thread's name or a trap's cause; or NULL. It is freed with the list */
    bool is_cut, is_broken;
    SONDE_ARRAY(struct last_frame) frames; /* innermost first */
};

/* Empty when zeroed. The CPU that died comes first, and calls and traps are in their order. */
struct last_stacks {
    struct last_stack *items;
    size_t count, capacity;
};

void last_stacks_free(struct last_stacks *stacks);

/* Adds both to the last recording in the capture, or else to a new one without events. `stacks` may
 * be NULL. */
void ending_write(struct capture *capture, const struct outcome *outcome,
                  const struct last_stacks *stacks);

#endif
