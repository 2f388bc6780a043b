/* The core as these tests build it: with everything. */
#define SONDE_MAX_CPUS 4
#define SONDE_SYSCALLS 1
#define SONDE_TRAP_FRAMES 1
#define SONDE_NOTICES 1
#define SONDE_SELF_CHECK 0
