/* Several inputs as one profile. Each is a part, and they follow one another in time.
 *
 * A part is a whole profile, with its own binaries, but keeps its strings in the sum. So an event
 * of the sum is the part's, with its process, stack and weights looked up in the sum's tables. */
#ifndef SONDE_MODEL_SUM_H
#define SONDE_MODEL_SUM_H

#include "model/weights.h"

/* Where a part's sample has one of the sum's amounts: in one of its own, or else in its count. */
struct sonde_sum_amount {
    const struct sonde_weight *own;
    uint64_t factor;
};

struct sonde_sum_part {
    struct sonde_profile *profile;
    const char *name;
    size_t first_process, first_thread, shown_warnings;
    uint64_t shift_ns;
    SONDE_ARRAY(struct sonde_sum_amount) amounts;
    SONDE_ARRAY(uint32_t) stacks; /* by the part's id */
    SONDE_ARRAY(const struct sonde_frame *) frames;
};

struct sonde_sum {
    SONDE_ARRAY(struct sonde_sum_part) parts;
    size_t current;
    uint64_t types;
    struct sonde_map objects; /* by a hash of their path and build ID: the first part's */
    SONDE_ARRAY(uint64_t) amounts;
};

/* sum.c. The part is closed with the sum. */
struct sonde_profile *sonde_add_part(struct sonde_profile *profile, const char *name);
/* Once all parts are read. Fails the profile if they cannot be added. */
void sonde_join_parts(struct sonde_profile *profile);
void sonde_take_warnings(struct sonde_profile *profile, struct sonde_sum_part *part);

/* sum_weights.c */
void sonde_join_weights(struct sonde_profile *profile);

/* sum_walk.c */
void sonde_rewind_sum(struct sonde_profile *profile, uint64_t types);
bool sonde_next_summed(struct sonde_profile *profile, struct sonde_event *event);
const struct sonde_frame *sonde_resolve_in_sum(struct sonde_profile *profile,
                                               const struct sonde_profile_process *process,
                                               uint64_t address, bool is_kernel);
const struct sonde_profile_mapping *
sonde_summed_mapping(struct sonde_profile *profile, const struct sonde_profile_mapping *mapping);
const struct sonde_description *
sonde_summed_description(struct sonde_profile *profile,
                         const struct sonde_description *description);

#endif
