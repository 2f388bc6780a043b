/* Sonde's core, as a kernel sees it: the recorder, and each layer that the configuration has. */
#ifndef SONDE_H
#define SONDE_H

#include "recorder.h"

#include "tasks.h"

#include "processes.h"

#include "syscalls.h"

#include "aux_area.h"
#include "counters.h"
#include "latency.h"
#include "probes.h"
#include "providers.h"

#endif
