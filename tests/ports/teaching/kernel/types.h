/*
 * A stand-in for xv6-riscv, to prove the port on. It has the names that the port uses and
 * xv6's constraints: 4 KiB pages and kernel stacks, no libgcc, a memset of its own type, every
 * program at address 0 and without a build ID, a trampoline that is mapped twice, a 10 Hz tick, and
 * no files to write to.
 */
typedef unsigned uint;
typedef unsigned long uint64;
typedef uint64 pte_t, *pagetable_t;
