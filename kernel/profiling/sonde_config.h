/* How the reference kernel builds the core: with everything. */
#define SONDE_TIER SONDE_TIER_FULL
#define SONDE_MAX_CPUS 8
#define SONDE_LEVELS 3 /* a hook, an interrupt within it, and an NMI within that */
#define SONDE_TRAP_FRAMES 1
#define SONDE_NOTICES 1
#define SONDE_INLINE_PORT "profiling/inline_port.h"
#define SONDE_SELF_CHECK 0
