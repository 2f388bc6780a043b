/*
 * What the core is built with. Set these with -D, or in a header that SONDE_CONFIG names, alike for
 * sonde.c and for every file that includes sonde.h. What is off costs no code.
 */
#ifndef SONDE_CONFIG_H
#define SONDE_CONFIG_H

/* The tiers. Each has all that those before it have. */
#define SONDE_TIER_SAMPLES 1   /* samples from the port's own timer, kept in RAM or put in a log */
#define SONDE_TIER_EVENTS 2    /* heap events, faults and signposts; draining while it records */
#define SONDE_TIER_TASKS 3     /* threads, context switches and run times */
#define SONDE_TIER_PROCESSES 4 /* processes, their mappings and user stacks */
#define SONDE_TIER_SYSCALLS 5  /* the profiling syscalls, with their permissions and limits */
#define SONDE_TIER_FULL 6      /* every extension: probes, providers, counters and the AUX area */

#ifdef SONDE_CONFIG
#include SONDE_CONFIG
#endif

#ifndef SONDE_TIER
#define SONDE_TIER SONDE_TIER_EVENTS
#endif

/* The machine. */

/* Cortex-M0 and RISC-V without its A extension have no atomic instructions. */
#ifndef SONDE_HAS_ATOMICS
#if (defined(__arm__) && !defined(__ARM_FEATURE_LDREX)) || \
    (defined(__riscv) && !defined(__riscv_atomic))
#define SONDE_HAS_ATOMICS 0
#else
#define SONDE_HAS_ATOMICS 1
#endif
#endif

/* The events of any further CPU are counted as lost. With 1, no sonde_port_cpu() is needed. */
#ifndef SONDE_MAX_CPUS
#define SONDE_MAX_CPUS (SONDE_HAS_ATOMICS ? 8 : 1)
#endif

/* How many hooks may interrupt one another on a CPU: 2 with an NMI, else 1. */
#ifndef SONDE_LEVELS
#define SONDE_LEVELS 2
#endif

/* A narrower clock is extended by the core, which must read it twice in each wrap. */
#ifndef SONDE_CLOCK_BITS
#define SONDE_CLOCK_BITS 64
#endif

/* What a port may add to any tier. */

/* sonde_self_check(), for while the port is new. */
#ifndef SONDE_SELF_CHECK
#define SONDE_SELF_CHECK (!SONDE_SAMPLES_ONLY)
#endif

/* Kernel stacks go on through interrupt frames: see sonde_port_trap(). */
#ifndef SONDE_TRAP_FRAMES
#define SONDE_TRAP_FRAMES 0
#endif

/* The port is told when a chunk is full: see sonde_port_chunk_sealed(). */
#ifndef SONDE_NOTICES
#define SONDE_NOTICES 0
#endif

/* The decoder and the JSON writer, for a kernel that serves dumps itself. */
#ifndef SONDE_READER
#define SONDE_READER 0
#endif

/* Names a header that defines the port's per-event functions as static inline, for speed. */
/* #define SONDE_INLINE_PORT "my_port.h" */

/* What follows from the tier and the CPU. Each can also be set by itself. */

#ifndef SONDE_SAMPLES_ONLY
#define SONDE_SAMPLES_ONLY (SONDE_TIER == SONDE_TIER_SAMPLES)
#endif
#ifndef SONDE_SYSCALLS
#define SONDE_SYSCALLS (SONDE_TIER >= SONDE_TIER_SYSCALLS)
#endif
#ifndef SONDE_PROCESSES
#define SONDE_PROCESSES (SONDE_TIER >= SONDE_TIER_PROCESSES || SONDE_SYSCALLS)
#endif
#ifndef SONDE_TASKS
#define SONDE_TASKS (SONDE_TIER >= SONDE_TIER_TASKS || SONDE_PROCESSES)
#endif
#ifndef SONDE_LATENCY /* interrupts, wake-ups and locks */
#define SONDE_LATENCY (SONDE_TIER == SONDE_TIER_FULL)
#endif
#ifndef SONDE_PROBES
#define SONDE_PROBES (SONDE_TIER == SONDE_TIER_FULL)
#endif
#ifndef SONDE_PROVIDERS
#define SONDE_PROVIDERS (SONDE_TIER == SONDE_TIER_FULL)
#endif
#ifndef SONDE_COUNTERS
#define SONDE_COUNTERS (SONDE_TIER == SONDE_TIER_FULL)
#endif
#ifndef SONDE_AUX_AREA
#define SONDE_AUX_AREA (SONDE_TIER == SONDE_TIER_FULL)
#endif

/* Stacks are walked by their frame pointers, or copied for the host to unwind. */
#ifndef SONDE_WALK
#ifdef __arm__
#define SONDE_WALK 0
#else
#define SONDE_WALK 1
#endif
#endif
#ifndef SONDE_COPY
#define SONDE_COPY (!SONDE_WALK || !SONDE_SAMPLES_ONLY)
#endif

#if SONDE_TIER < SONDE_TIER_SAMPLES || SONDE_TIER > SONDE_TIER_FULL
#error "SONDE_TIER must be one of SONDE_TIER_SAMPLES, _EVENTS, _TASKS, _PROCESSES, _SYSCALLS, _FULL"
#elif SONDE_SAMPLES_ONLY && (SONDE_TASKS || SONDE_PROBES || SONDE_PROVIDERS || SONDE_AUX_AREA)
#error "A core for samples only can have no tasks and no extensions: choose a higher SONDE_TIER"
#elif SONDE_SYSCALLS && !SONDE_PROCESSES
#error "The profiling syscalls need processes: SONDE_SYSCALLS cannot go with SONDE_PROCESSES 0"
#elif SONDE_PROCESSES && !SONDE_TASKS
#error "Processes need tasks: SONDE_PROCESSES cannot go with SONDE_TASKS 0"
#elif (SONDE_COUNTERS || SONDE_LATENCY) && !SONDE_TASKS
#error "SONDE_COUNTERS and SONDE_LATENCY need tasks: choose SONDE_TIER_TASKS or a higher tier"
#elif !SONDE_WALK && !SONDE_COPY
#error "Stacks need SONDE_WALK or SONDE_COPY. To record none, give SONDE_NO_STACKS as an option"
#elif SONDE_WALK && defined(__thumb__)
#error "Thumb code has no frame pointers to walk: leave SONDE_WALK at 0, and stacks are copied"
#elif SONDE_MAX_CPUS < 1 || SONDE_LEVELS < 1
#error "SONDE_MAX_CPUS and SONDE_LEVELS must each be at least 1"
#elif SONDE_CLOCK_BITS < 2 || SONDE_CLOCK_BITS > 64
#error "SONDE_CLOCK_BITS is the width of the port's clock, and must be from 2 to 64"
#elif SONDE_MAX_CPUS > 1 && !SONDE_HAS_ATOMICS
#error \
    "Several CPUs need atomics: set SONDE_MAX_CPUS to 1, or SONDE_HAS_ATOMICS if you link your own"
#endif

#endif
