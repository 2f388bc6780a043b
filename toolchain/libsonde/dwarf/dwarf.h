/* Source lines and inlined frames, from DWARF 2 to 5. GNU addr2line is not used for this, as 2.40
 * gives the wrong file when a unit's first function comes from a header. */
#ifndef SONDE_DWARF_DWARF_H
#define SONDE_DWARF_DWARF_H

#include "symbols/elf.h"
#include "symbols/object.h"

enum {
    SONDE_MAX_INLINE_DEPTH = 128
};

struct sonde_dwarf;

/* The file's debug sections must not be compressed, and it must outlive the result. */
struct sonde_dwarf *sonde_dwarf_open(const struct sonde_elf *elf);
void sonde_dwarf_close(struct sonde_dwarf *dwarf);

/* As sonde_object_lines(), but the names are still mangled. */
size_t sonde_dwarf_lines(struct sonde_dwarf *dwarf, uint64_t address,
                         struct sonde_source_line lines[SONDE_MAX_INLINE_DEPTH]);

#endif
