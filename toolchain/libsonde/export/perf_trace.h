/* A recording's branch trace in perf.data, for perf's own decoders. */
#ifndef SONDE_EXPORT_PERF_TRACE_H
#define SONDE_EXPORT_PERF_TRACE_H

#include "export/perf_machine.h"

/* Before the file begins: adds the trace's attribute last, and sets its `trace_kind`, if any. */
void sonde_perf_declare_trace(struct sonde_perf_file *file, struct sonde_profile *profile);
/* After all other records. */
void sonde_perf_write_trace(struct sonde_perf_machine *machine);

#endif
