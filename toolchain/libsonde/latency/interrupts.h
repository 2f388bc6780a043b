/* What each interrupt handler cost, and where interrupts were off for longest. */
#ifndef SONDE_LATENCY_INTERRUPTS_H
#define SONDE_LATENCY_INTERRUPTS_H

#include "latency/party.h"

/* A row of `report --interrupts`, wherever it comes from. Its amounts leave out nested handlers. */
struct sonde_handler_total {
    struct sonde_label name;
    bool has_number;
    uint64_t number;
    uint64_t count;    /* of entries */
    uint64_t measured; /* those that were seen to return; the rest are from these */
    uint64_t total, median, worst;
    uint64_t worst_ns; /* when the worst began */
};

/* A SONDE_ARRAY, with the worst first once it is ranked. */
struct sonde_handler_totals {
    struct sonde_handler_total *items;
    size_t count, capacity;
};

void sonde_rank_handlers(struct sonde_handler_totals *handlers);
/* Rewinds, and ranks the handlers of the selected interrupt events, in nanoseconds. */
struct sonde_handler_totals sonde_total_interrupts(struct sonde_profile *profile);

struct sonde_masked_total {
    uint32_t stack; /* where interrupts were turned on again */
    uint64_t count, total_ns, longest_ns;
    uint64_t longest_start_ns;
    const struct sonde_profile_thread *longest_thread;
};

/* A SONDE_ARRAY, the longest section first. */
struct sonde_masked_totals {
    struct sonde_masked_total *items;
    size_t count, capacity;
};

/* Rewinds, and sums the selected sections with interrupts off by their stack. */
struct sonde_masked_totals sonde_total_masked_sections(struct sonde_profile *profile);

#endif
