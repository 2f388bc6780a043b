/* What the example kernels have in common. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdbool.h>
#include <stdint.h>

#define SAMPLE_RATE_HZ 10000
#define ROUNDS 10
#define DEVICE(address) (*(volatile uint32_t *)(address))

/* kernel.ld */
extern char data_start[], stack_top[];

/* Each kernel's own. */
void kernel_main(void);
void console_put(char character);

/* Each kernel's port. False if it cannot record, or fails its self-check. */
bool profile_start(void);
void profile_stop(void);

/* workload.c. A round is one call of each: parse 50%, checksum 30% and flush_log 20%. */
void handle_requests(void);
void flush_log(void);

#endif
