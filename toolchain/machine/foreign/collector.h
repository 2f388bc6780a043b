/* Runs someone's ported kernel, and collects its recording from its serial log and its memory. */
#ifndef MACHINE_FOREIGN_COLLECTOR_H
#define MACHINE_FOREIGN_COLLECTOR_H

#include "machine/capture.h"
#include "machine/outcome.h"

/* `command` is QEMU's, NULL-terminated. Always decides the outcome. */
void collector_run(char **command, bool uses_wall_clock, struct capture *capture,
                   struct outcome *outcome);

#endif
