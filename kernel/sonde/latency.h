/* Interrupts, wake-ups and locks. */
#ifndef SONDE_LATENCY_H
#define SONDE_LATENCY_H

#include "tasks.h"

#if SONDE_LATENCY
SONDE_BEGIN_C

SONDE_END_C
#endif

#endif
