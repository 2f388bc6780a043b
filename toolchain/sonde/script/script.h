/* The two layouts of `sonde script`. */
#ifndef SONDE_SCRIPT_SCRIPT_H
#define SONDE_SCRIPT_SCRIPT_H

#include "analysis/figures.h"
#include "model/model.h"

struct script {
    struct sonde_profile *profile;
    struct sonde_output output;
    bool shows_lines, shows_nanoseconds;
};

struct script_layout {
    void (*put_heading)(struct script *script, const struct sonde_event *event);
    /* A frame's text depends on nothing else, so it is made once. */
    void (*put_frame)(struct script *script, const struct sonde_frame *frame,
                      struct sonde_output *output);
    const char *before_stack, *between_frames, *after_stack, *without_stack;
};

extern const struct script_layout perf_layout, json_layout;

#endif
