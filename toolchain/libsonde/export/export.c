/* The list of formats. */
#include "export/export.h"

bool sonde_export_json(const struct sonde_export *export, struct sonde_output *output,
                       struct sonde_error *error)
{
    return sonde_profile_write_dump(export->profile, export->types, output, error);
}

const struct sonde_export_format sonde_export_formats[] = {
    {"chrome", sonde_export_chrome, .holds_every_event = true},
    {"ctf", sonde_export_ctf, sonde_export_ctf_folder, .is_binary = true, .holds_every_event = true,
     .lacks_fractions = true},
    {"folded", sonde_export_folded, .is_binary = false},
    {"json", sonde_export_json, .holds_every_event = true},
    {"perf", sonde_export_perf, .is_binary = true, .lacks_fractions = true},
    {"pprof", sonde_export_pprof, .is_binary = true, .lacks_fractions = true},
    {"speedscope", sonde_export_speedscope, .is_binary = false},
    {"svg", sonde_export_svg, .is_binary = false},
    {0},
};

const char *const sonde_export_format_names[] = {
    "chrome", "ctf", "folded", "json", "perf", "pprof", "speedscope", "svg", NULL,
};
