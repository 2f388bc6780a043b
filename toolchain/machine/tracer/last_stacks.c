/* For a crash report: where each CPU and task was at the end, and the last calls and traps. */
#include "machine/tracer/writing.h"

void add_last_stacks(struct writing *writing, struct last_stacks *stacks)
{
    (void)writing, (void)stacks;
}
