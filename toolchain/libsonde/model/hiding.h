/* Folds hidden frames into their callers, and a function's calls of itself into one frame. */
#ifndef SONDE_MODEL_HIDING_H
#define SONDE_MODEL_HIDING_H

#include "model/profile.h"

/* Does nothing unless the options hide something. */
void sonde_begin_hiding(struct sonde_profile *profile, const struct sonde_open_options *options);
bool sonde_is_hidden(struct sonde_profile *profile, const struct sonde_function *function);
/* Only if profile->hiding is set. */
void sonde_hide_frames(struct sonde_profile *profile, struct sonde_event *event);

#endif
