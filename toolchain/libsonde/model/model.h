/* What the rest of the toolchain may ask of a profile, beyond the public header. */
#ifndef SONDE_MODEL_MODEL_H
#define SONDE_MODEL_MODEL_H

#include "base/output.h"
#include "symbols/finder.h"

struct sonde_finder *sonde_profile_finder(struct sonde_profile *profile);

/* The object and its own address for a frame, already minus one for a return address.
 * `object` is NULL if no binary was found. */
struct sonde_place sonde_profile_place(const struct sonde_profile *profile,
                                       const struct sonde_frame *frame);

/* Whether its frames came with their names, so that no binary can add to them. */
bool sonde_profile_is_imported(const struct sonde_profile *profile);

/* The function of that name, for frames that an analysis makes up. */
const struct sonde_function *sonde_profile_intern_function(struct sonde_profile *profile,
                                                           const char *name, const char *object,
                                                           bool is_kernel);
/* This profile's counterpart of a function, which may be another profile's. */
const struct sonde_function *sonde_adopt_function(struct sonde_profile *profile,
                                                  const struct sonde_function *function);
/* A frame that stands for the whole function, at no address. */
const struct sonde_frame *sonde_frame_of_function(struct sonde_profile *profile,
                                                  const struct sonde_function *function);
/* The stack with one more frame inside `caller`. At SONDE_DEEPEST_STACK it gives `caller`. */
uint32_t sonde_profile_push_frame(struct sonde_profile *profile, uint32_t caller,
                                  const struct sonde_frame *frame);

/* Whether all that ran is recorded, and ran on one CPU, so that run times must fill the clock. */
static inline bool sonde_watches_one_cpu(const struct sonde_facts *facts)
{
    return facts->is_whole_system && facts->last_busy_cpu == 0;
}

/* An open chunk has no checksum yet. That is usual in a kernel that was running well when its run
 * was ended, but a crash may have overwritten it. */
static inline bool sonde_doubts_open_chunks(const struct sonde_facts *facts)
{
    return facts->unverified_chunks > 0 &&
           (facts->ending == SONDE_ENDING_UNKNOWN || facts->ending >= SONDE_ENDING_TIMEOUT);
}

/* The name itself, or a shell pattern that matches it. */
bool sonde_name_matches(const char *pattern, const char *name);
/* Whether the thread passes the filter's pids, tids and name. */
bool sonde_selects_thread(const struct sonde_profile *profile,
                          const struct sonde_profile_thread *thread);

/* Which input of a sum a process is from, and when that ends: 0 and the end, for a single input. */
unsigned sonde_part_of(const struct sonde_profile_process *process);
uint64_t sonde_end_of_part(const struct sonde_profile *profile,
                           const struct sonde_profile_process *process);

void sonde_profile_warn(struct sonde_profile *profile, const char *format, ...) SONDE_PRINTF(2, 3);
/* Ends reading and walking. sonde_profile_failed() gives the first such cause. */
void sonde_profile_fail(struct sonde_profile *profile, const char *format, ...) SONDE_PRINTF(2, 3);

/* The input as it is, after decompression and out of its pack. It lasts like the profile. */
void sonde_profile_input(const struct sonde_profile *profile, const uint8_t **bytes, size_t *size);

/* Writes the JSON dump, with the stacks as they were recorded. Of the events, it keeps the selected
 * ones of the given types, and all that give addresses their meaning. Rewinds. */
bool sonde_profile_write_dump(struct sonde_profile *profile, uint64_t types,
                              struct sonde_output *output, struct sonde_error *error);

#endif
