/* The --elf files of someone's own machine, and which of them a guest's address lies in. */
#ifndef MACHINE_FOREIGN_BINARIES_H
#define MACHINE_FOREIGN_BINARIES_H

#include "machine/foreign/debuggee.h"
#include "symbols/elf.h"
#include "symbols/finder.h"

struct binary {
    struct sonde_object *object;
    const struct sonde_elf *elf;   /* NULL for a listing */
    uint64_t code_start, code_end; /* as it was linked */
    uint64_t slide;                /* from there to where it runs */
    bool has_address;              /* the user has stated that */
};

/* Empty when zeroed. */
struct binaries {
    struct sonde_finder *finder;
    SONDE_ARRAY(struct binary) files; /* the kernel first */
};

/* Close them also after a failure. */
bool binaries_open(struct binaries *binaries, const char *const *arguments, size_t count,
                   struct sonde_error *error);
void binaries_close(struct binaries *binaries);

/* The process that stands for a program in a recording; or for all user code that is in none. */
uint64_t binaries_pid_of(const struct binaries *binaries, const struct binary *program);
bool binary_holds(const struct binary *binary, uint64_t address);
/* The kernel, or a module with a stated address, if one holds the address; else NULL. */
const struct binary *binaries_in_kernel(const struct binaries *binaries, uint64_t address);
/* The file whose code the selected CPU has at `pc`, told by its bytes; NULL if none. */
const struct binary *binaries_identify(const struct binaries *binaries, struct debuggee *debuggee,
                                       uint64_t pc);
/* True, with the slide, if the code at `pc` is the kernel's and was linked for another place. */
bool binaries_find_kernel(const struct binaries *binaries, struct debuggee *debuggee, uint64_t pc,
                          uint64_t *slide);

#endif
