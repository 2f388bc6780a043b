/* The job that the host staged for this boot. */
#ifndef INIT_JOB_H
#define INIT_JOB_H

#include <stdbool.h>

struct job {
    char **arguments, **variables; /* each ends with NULL */
    bool on_console, sends_files;
};

/* Sets errno when it fails. */
bool job_read(struct job *job);

#endif
