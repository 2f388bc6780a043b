/* The list of formats, and the way into them. */
#include "export/export.h"

#include "analysis/figures.h"

bool sonde_export_json(const struct sonde_export *export, struct sonde_output *output,
                       struct sonde_error *error)
{
    return sonde_profile_write_dump(export->profile, export->types, output, error);
}

struct format {
    const char *name;
    sonde_exporter *write;
    /* For a format that is a folder when it is given a path; else NULL. */
    bool (*write_folder)(const struct sonde_export *, const char *path, struct sonde_error *);
    bool is_binary;
    bool holds_every_event;
    bool lacks_fractions; /* it gets the amounts as they are, without their decimal point */
};

static const struct format formats[] = {
    {"callgrind", sonde_export_callgrind, .lacks_fractions = true},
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
    "callgrind", "chrome", "ctf", "folded", "json", "perf", "pprof", "speedscope", "svg", NULL,
};

static const struct format *format_named(const char *name)
{
    const struct format *format = formats;
    while (format->name && strcmp(format->name, name) != 0)
        format++;
    return format;
}

bool sonde_export_is_binary(const char *format)
{
    return format_named(format)->is_binary;
}

static void warn_of_weight(const struct sonde_export *job, const struct format *format)
{
    if (format->lacks_fractions && job->weight.decimals)
        sonde_profile_warn(job->profile,
                           "%s holds whole numbers, so the weights are multiplied by %s",
                           format->name, sonde_count_figure(sonde_weight_scale(&job->weight)).text);
    if (!sonde_has_weight(job->profile, &job->weight) &&
        (job->types != SONDE_EVERY_TYPE || !format->holds_every_event))
        sonde_profile_warn(job->profile,
                           "the input has nothing to weigh for '%s'; `sonde info` lists its events",
                           job->weight.name);
}

bool sonde_write_export(const struct sonde_export *job, const char *format, const char *path,
                        struct sonde_error *error)
{
    const struct format *writer = format_named(format);
    if (!writer->name)
        return sonde_fail(error, "there is no format '%s'", format);
    warn_of_weight(job, writer);
    if (writer->write_folder && strcmp(path, "-") != 0)
        return writer->write_folder(job, path, error);
    struct sonde_output output;
    if (!sonde_output_open(&output, path, error))
        return false;
    if (writer->write(job, &output, error) && !sonde_profile_failed(job->profile, error))
        return sonde_output_close(&output, error);
    sonde_output_discard(&output);
    return false;
}
