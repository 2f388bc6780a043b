/* The machines that the reference kernel runs on, and where their images are. */
#ifndef MACHINE_GUEST_BOARD_H
#define MACHINE_GUEST_BOARD_H

#include "base/error.h"

struct board {
    const char *name; /* also the folder of its image, and the CPU as sonde_elf_cpu_name has it */
    const char *triplet;
    const char *const *command; /* QEMU and this board's options */
    const char *banner_end;     /* how the firmware's last line starts; NULL if it is silent */
};

extern const char *const board_names[]; /* NULL-terminated, in the order of `boards` */
extern const struct board boards[];

/* The folder with kernel.elf and bin/, found from sonde's own argv[0]; to be freed. */
char *board_find_image(const struct board *board, const char *sonde, struct sonde_error *error);

#endif
