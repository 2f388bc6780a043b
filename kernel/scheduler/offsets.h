/* The parts of struct cpu and of a kernel stack that assembly code knows. */
#ifndef SCHEDULER_OFFSETS_H
#define SCHEDULER_OFFSETS_H

#define CPU_SELF 0
#define CPU_THREAD 8
#define CPU_STACK_TOP 16
#define CPU_SCRATCH 24

#define KERNEL_STACK_ORDER 3
#define KERNEL_STACK_SIZE (4096 << KERNEL_STACK_ORDER)

#endif
