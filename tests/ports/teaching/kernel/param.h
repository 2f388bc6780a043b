/* Limits. */
#define NCPU 8
#define NPROC 8
#define TICK 1000000
