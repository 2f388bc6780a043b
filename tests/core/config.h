/* The core as these tests build it: with everything. */
#define SONDE_TIER SONDE_TIER_FULL
#define SONDE_MAX_CPUS 4
#define SONDE_TRAP_FRAMES 1
#define SONDE_NOTICES 1

/* 0, as in a port that does not count them, until a test does. */
extern _Thread_local unsigned long fake_entries;
#define sonde_port_kernel_entries() fake_entries
