/*
 * What the core is built with. Set these with -D, or in a header that SONDE_CONFIG names, alike for
 * sonde.c and for every file that includes sonde.h. What is off costs no code.
 */
#ifndef SONDE_CONFIG_H
#define SONDE_CONFIG_H

#ifdef SONDE_CONFIG
#include SONDE_CONFIG
#endif

/* 1 leaves out sonde_port_cpu() and the fences between CPUs. */
#ifndef SONDE_MAX_CPUS
#define SONDE_MAX_CPUS 8
#endif

/* How many hooks may interrupt one another on a CPU: 2 with an NMI, else 1. */
#ifndef SONDE_LEVELS
#define SONDE_LEVELS 2
#endif

/* A narrower clock is extended by the core, which must read it twice in each wrap. */
#ifndef SONDE_CLOCK_BITS
#define SONDE_CLOCK_BITS 64
#endif

/* The smallest core: samples from the port's own timer, kept in RAM or written to a log. */
#ifndef SONDE_SAMPLES_ONLY
#define SONDE_SAMPLES_ONLY 0
#endif

/* The logic of the profiling syscalls. It needs SONDE_PROCESSES. */
#ifndef SONDE_SYSCALLS
#define SONDE_SYSCALLS 0
#endif

/* Processes, their mappings and user stacks. It needs SONDE_TASKS. */
#ifndef SONDE_PROCESSES
#define SONDE_PROCESSES SONDE_SYSCALLS
#endif

/* Threads, context switches and run times. */
#ifndef SONDE_TASKS
#define SONDE_TASKS SONDE_PROCESSES
#endif

/* The frame-pointer walk. Thumb code has no frame layout to walk. */
#ifndef SONDE_WALK
#ifdef __arm__
#define SONDE_WALK 0
#else
#define SONDE_WALK 1
#endif
#endif

/* Copies of the registers and the stack, for the host to unwind. */
#ifndef SONDE_COPY
#define SONDE_COPY (!SONDE_WALK || !SONDE_SAMPLES_ONLY)
#endif

/* Kernel stacks go on through interrupt frames: see sonde_port_trap(). */
#ifndef SONDE_TRAP_FRAMES
#define SONDE_TRAP_FRAMES 0
#endif

/* The port is told when a chunk is full: see sonde_port_chunk_sealed(). */
#ifndef SONDE_NOTICES
#define SONDE_NOTICES 0
#endif

/* The events of probes: see sonde_probe_init(). */
#ifndef SONDE_PROBES
#define SONDE_PROBES 0
#endif

/* Typed events that the kernel and programs declare: see providers.h. */
#ifndef SONDE_PROVIDERS
#define SONDE_PROVIDERS 0
#endif

/* Each task's counters, and samples on their overflow. It needs SONDE_TASKS. */
#ifndef SONDE_COUNTERS
#define SONDE_COUNTERS 0
#endif

/* A second buffer in a recording, for bulk trace data: see sonde_write_aux(). */
#ifndef SONDE_AUX_AREA
#define SONDE_AUX_AREA 0
#endif

/* sonde_self_check(), for while a port is new. */
#ifndef SONDE_SELF_CHECK
#define SONDE_SELF_CHECK (!SONDE_SAMPLES_ONLY)
#endif

/* The decoder and the JSON writer, in the one-file core: for a kernel that serves dumps itself. */
#ifndef SONDE_READER
#define SONDE_READER 0
#endif

/* Names a header that defines the port's per-event functions as static inline, for speed. */
/* #define SONDE_INLINE_PORT "my_port.h" */

#endif
