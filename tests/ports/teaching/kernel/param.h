/* Limits. */
#define NCPU 8
#define NPROC 8
