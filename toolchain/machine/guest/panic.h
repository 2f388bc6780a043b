/* Makes the reference kernel's panic message readable. */
#ifndef MACHINE_GUEST_PANIC_H
#define MACHINE_GUEST_PANIC_H

#define PANIC_PREFIX "kernel panic:"

/* The line, with a function's name after the kernel address in it, if there is one; to be freed. */
char *panic_line_with_name(const char *line, const char *kernel_path);

#endif
