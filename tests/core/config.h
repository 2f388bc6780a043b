/* The core as these tests build it: with everything. */
#define SONDE_MAX_CPUS 4
#define SONDE_SYSCALLS 1
#define SONDE_TRAP_FRAMES 1
#define SONDE_NOTICES 1
#define SONDE_PROBES 1
#define SONDE_PROVIDERS 1
#define SONDE_COUNTERS 1
#define SONDE_AUX_AREA 1

/* 0, as in a port that does not count its stays, until a test does. */
extern _Thread_local unsigned long fake_stay;
#define sonde_port_stay() fake_stay
