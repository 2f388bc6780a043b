/* Readers that wait for chunks, and processes that wait for those readers. */
#ifndef PROFILING_STREAMS_H
#define PROFILING_STREAMS_H

#include "lib/base.h"

/* SONDE_CALL_READ, with the sleeping that the core leaves to its kernel. */
long read_stream(const uintptr_t arguments[6]);
/* After anything that may have turned a recording off. */
void wake_stream_readers(void);

#endif
