/* The AUX area: a recording's second buffer, for bulk trace data. All of this is control. */
#ifndef SONDE_AUX_AREA_H
#define SONDE_AUX_AREA_H

#include "calls.h"
#include "recorder.h"

#if SONDE_AUX_AREA
SONDE_BEGIN_C

/* Whether any recording wants any task traced. */
bool sonde_aux_is_on(void);
/* The options of the recording that wants the current task traced, and its ID; or NULL. */
const struct sonde_options *sonde_aux_wanted(uint32_t *recording_id);

/*
 * Adds a range of the current task's trace, with the event that tells of it, if that recording is
 * still on. A range is kept whole or lost whole. An empty one marks when the task's next begins.
 */
void sonde_write_aux(uint32_t recording_id, const void *bytes, size_t size);
/* The same for any task: for the ranges that are open when their recording is about to stop. */
void sonde_write_aux_of(const struct sonde_task *task, uint32_t recording_id, const void *bytes,
                        size_t size);

/*
 * The area's blocks, for a kernel that maps them into a reader, and their number; 0 if it has none.
 * They hold nothing but chunks and zeros. From now on, draining leaves those to sonde_take_aux().
 */
size_t sonde_share_aux(struct sonde_recording *recording, void *const **blocks);
/* See SONDE_CALL_TAKE_AUX. */
int sonde_take_aux(struct sonde_recording *recording, struct sonde_aux_window *window);

SONDE_END_C
#endif

#endif
