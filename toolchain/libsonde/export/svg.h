/* A flame graph as a picture: an SVG file with tooltips and no script, fit for a README. */
#ifndef SONDE_EXPORT_SVG_H
#define SONDE_EXPORT_SVG_H

#include "analysis/weight.h"
#include "base/output.h"

/* Walks the profile by its filter. `title` heads the picture; it may be any bytes, or NULL. */
void sonde_write_flame_graph(struct sonde_profile *profile, const struct sonde_weight *weight,
                             const char *title, struct sonde_output *output);

#endif
