/* Recordings as files: under /proc and /sys, and left behind by processes that exit. */
#ifndef PROFILING_DUMPS_H
#define PROFILING_DUMPS_H

/* Writes and frees each recording whose last process has gone. */
void write_exit_dumps(void);

#endif
