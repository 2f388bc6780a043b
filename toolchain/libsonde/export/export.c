/* The list of formats. */
#include "export/export.h"

#include "export/svg.h"

bool sonde_export_json(const struct sonde_export *export, struct sonde_output *output,
                       struct sonde_error *error)
{
    return sonde_profile_write_dump(export->profile, export->types, output, error);
}

bool sonde_export_svg(const struct sonde_export *export, struct sonde_output *output,
                      struct sonde_error *error)
{
    (void)error;
    sonde_write_flame_graph(export->profile, &export->weight, export->title, output);
    return true;
}

const struct sonde_export_format sonde_export_formats[] = {
    {"folded", sonde_export_folded, false, false},
    {"json", sonde_export_json, false, true},
    {"svg", sonde_export_svg, false, false},
    {0},
};

const char *const sonde_export_format_names[] = {"folded", "json", "svg", NULL};
