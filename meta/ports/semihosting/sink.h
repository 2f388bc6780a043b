/* Writes a recording straight into a file on the host, through a debugger or QEMU's -semihosting.
 */
#ifndef SEMIHOSTING_SINK_H
#define SEMIHOSTING_SINK_H

#include "sonde.h"

/* For sonde_drain() or sonde_snapshot(). `path` is the file's name, which the first chunk creates.
 */
sonde_chunk_sink semihosting_sink;

#endif
