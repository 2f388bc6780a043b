/* Runs someone's ported kernel, and collects its recording from its serial log and its memory. */
#ifndef MACHINE_FOREIGN_COLLECTOR_H
#define MACHINE_FOREIGN_COLLECTOR_H

#include "machine/foreign/run.h"

/* Takes a prepared run to where it can be finished. */
void collector_run(struct run *run, struct capture *capture);

#endif
