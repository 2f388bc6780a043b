/* How the reference kernel builds the core: with everything. */
#define SONDE_MAX_CPUS 8
#define SONDE_SYSCALLS 1
#define SONDE_TRAP_FRAMES 1
#define SONDE_NOTICES 1
#define SONDE_PROBES 1
#define SONDE_AUX_AREA 1
#define SONDE_PROVIDERS 1
#define SONDE_COUNTERS 1
#define SONDE_INLINE_PORT "profiling/inline_port.h"
#define SONDE_SELF_CHECK 0
