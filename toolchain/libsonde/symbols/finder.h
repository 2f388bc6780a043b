/* Finds the objects that a recording names, and owns them. Not for use by two threads at once. */
#ifndef SONDE_SYMBOLS_FINDER_H
#define SONDE_SYMBOLS_FINDER_H

#include "symbols/object.h"

struct sonde_finder;

struct sonde_finder *sonde_finder_new(void);
void sonde_finder_free(struct sonde_finder *finder);

/* Takes one --elf argument: an ELF file or a listing, which may be compressed and may have
 * @ADDRESS after it, or a folder. */
bool sonde_finder_add_file(struct sonde_finder *finder, const char *argument,
                           struct sonde_error *error);
/* --sysroot: the folder that stands for the guest's root. */
void sonde_finder_set_sysroot(struct sonde_finder *finder, const char *folder);
/* Where the kernel's code was loaded, which need not be where it was linked. */
void sonde_finder_set_kernel_text(struct sonde_finder *finder, uint64_t start, uint64_t size);

/* The object that the guest knew by this path ("/lib/libc.so: .text" will do) and build ID (hex;
 * NULL or "" if unknown). NULL, with a warning, if it is missing or does not match. Repeated
 * calls give the same answer and no second warning. Call it only once an address needs it.
 * `placement` may be NULL; it lets a file that was given with an address there stand in. */
struct sonde_object *sonde_finder_object(struct sonde_finder *finder, const char *guest_path,
                                         const char *build_id,
                                         const struct sonde_placement *placement);

/* An address that no mapping covers: the kernel's, or a program's where the kernel records no
 * mappings. Pass the kernel's build ID if the recording has one, and for a user address the
 * process's executable or name if it has one; else NULL. */
bool sonde_finder_place_kernel(struct sonde_finder *finder, const char *build_id, uint64_t address,
                               struct sonde_place *place);
bool sonde_finder_place_unmapped(struct sonde_finder *finder, const char *executable,
                                 uint64_t address, struct sonde_place *place);

/* Tells it that a kernel frame, and no mere guess at one, could not be placed. */
void sonde_finder_note_kernel_miss(struct sonde_finder *finder, uint64_t address);

/* The perf-PID.map that names the code which a process generated; or NULL. */
struct sonde_object *sonde_finder_perf_map(struct sonde_finder *finder, int64_t pid);
/* Whether any file was given with --elf. */
bool sonde_finder_has_given(const struct sonde_finder *finder);

/* Whole sentences on what was missing, refused or failed so far; NULL after the last. */
const char *sonde_finder_warning(struct sonde_finder *finder, size_t index);

#endif
