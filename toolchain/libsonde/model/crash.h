/* Where each CPU and thread was when a run ended, and what came just before. */
#ifndef SONDE_MODEL_CRASH_H
#define SONDE_MODEL_CRASH_H

#include "base/memory.h"
#include "format.h"

struct sonde_last_stack {
    enum sonde_last_role role;
    unsigned cpu;
    const struct sonde_profile_thread *thread; /* of a waiting one, if the recording knows it */
    const char *note;                          /* "" if there is none */
    bool is_cut, is_broken;
    /* Innermost first. An outer frame that is no return was interrupted by a trap. */
    SONDE_ARRAY(const struct sonde_frame *) frames;
};

struct sonde_last_event {
    uint64_t time_ns;
    unsigned cpu;
    const char *type, *fields;       /* the second as in "ptr=0x10 size=8" */
    const struct sonde_frame *frame; /* its innermost; or NULL */
};

struct sonde_crash {
    SONDE_ARRAY(struct sonde_last_stack) stacks; /* of the CPUs, the one that died is first */
    SONDE_ARRAY(struct sonde_last_event) events; /* that a port recorded; oldest first */
};

/* Walks the whole recording, whatever its filter, and rewinds it. */
struct sonde_crash sonde_read_crash(struct sonde_profile *profile);
void sonde_crash_free(struct sonde_crash *crash);

/* How the run ended, as a phrase such as "the kernel panicked: ...", to be freed. */
char *sonde_describe_ending(const struct sonde_facts *facts);
/* As in the JSON dump, by enum sonde_ending. */
const char *sonde_ending_name(enum sonde_ending ending);

#endif
