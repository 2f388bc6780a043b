/* What the importers' fuzz targets share. */
#ifndef FUZZ_IMPORT_AND_EXPORT_H
#define FUZZ_IMPORT_AND_EXPORT_H

#include "export/export.h"
#include "import/importers.h"
#include "target.h"

/* The input's size picks the exporter. pprof is left out, since it starts gzip. */
static inline int import_and_export(const struct sonde_importer *importer, const uint8_t *bytes,
                                    size_t size)
{
    static sonde_exporter *const exporters[] = {
        sonde_export_chrome, sonde_export_ctf,        sonde_export_folded, sonde_export_json,
        sonde_export_perf,   sonde_export_speedscope, sonde_export_svg,
    };
    if (size == 0 || !importer->recognizes((const char *)bytes, size))
        return 0;
    struct sonde_export export = {sonde_profile_open_memory(bytes, size, NULL, NULL),
                                  sonde_weights[SONDE_WEIGHT_SAMPLES], SONDE_EVERY_TYPE, NULL};
    if (!export.profile)
        return 0;
    struct sonde_output output;
    sonde_output_to_memory(&output);
    exporters[size % SONDE_COUNT(exporters)](&export, &output, NULL);
    sonde_output_discard(&output);
    sonde_profile_close(export.profile);
    return 0;
}

#endif
