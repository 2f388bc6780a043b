/* Starting the kernel: what the firmware gave, kernel arguments, and the image's own bounds. */
#ifndef BOOT_BOOT_H
#define BOOT_BOOT_H

#include "lib/base.h"

#define MAX_RAM_RANGES 8

/* Physical addresses. */
struct range {
    uintptr_t start, end;
};

struct boot_info {
    const char *arguments;
    struct range initrd;
    struct range ram[MAX_RAM_RANGES]; /* in rising order */
    unsigned ram_count;
};

/* Where each CPU's own code hands over, with interrupts off. */
_Noreturn void kernel_main(const struct boot_info *boot);
_Noreturn void secondary_main(void);

/* Has `function` run once at boot, when the initrd is unpacked and before init starts. */
#define INITCALL(function)                                                                        \
    static void (*const initcall_##function)(void) __attribute__((used, section(".initcalls"))) = \
        function

void kernel_arguments_init(const char *line);
/* The value of NAME=value; "" for a bare NAME; NULL if it was not given. */
const char *kernel_argument(const char *name);
/* `fallback` if it was not given, or, with a message, if it is no number in that range. */
unsigned kernel_argument_number(const char *name, unsigned least, unsigned most, unsigned fallback);

void initrd_unpack(const char *archive, size_t size);

extern const char kernel_text_start[], kernel_text_end[], kernel_image_end[];
/* The whole ELF note: a 16-byte header, then the 20 bytes of the ID. */
extern const unsigned char kernel_build_id_note[], kernel_build_id_note_end[];

#endif
