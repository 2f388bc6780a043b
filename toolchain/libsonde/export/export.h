/* Writes a profile in other tools' formats. Each writer walks it by its own filter. */
#ifndef SONDE_EXPORT_EXPORT_H
#define SONDE_EXPORT_EXPORT_H

#include "analysis/weight.h"
#include "model/model.h"

/* The weight, with the decimals that write a time in the unit of the file that it came from. */
static inline struct sonde_weight sonde_weight_as_written(const struct sonde_export *export)
{
    struct sonde_weight weight = export->weight;
    if (weight.unit == SONDE_UNIT_TIME && weight.measure == SONDE_MEASURE_AMOUNT &&
        weight.decimals == 0)
        weight.decimals = sonde_profile_facts(export->profile)->time_unit_digits;
    return weight;
}

/* A failed write is left in the output, for whoever closes it. */
typedef bool sonde_exporter(const struct sonde_export *export, struct sonde_output *output,
                            struct sonde_error *error);

sonde_exporter sonde_export_callgrind, sonde_export_chrome, sonde_export_folded, sonde_export_json,
    sonde_export_perf, sonde_export_pprof, sonde_export_speedscope, sonde_export_svg;
/* A CTF trace is a folder. The first writes it as a tar archive. */
sonde_exporter sonde_export_ctf;
bool sonde_export_ctf_folder(const struct sonde_export *export, const char *path,
                             struct sonde_error *error);

#endif
