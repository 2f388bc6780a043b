/* Demangles a file's C++ and Rust names in one go: note them all, demangle, then look each up. */
#ifndef SONDE_IMPORT_DEMANGLING_H
#define SONDE_IMPORT_DEMANGLING_H

#include "base/map.h"
#include "model/import.h"

/* Empty when zeroed. */
struct sonde_demangling {
    struct sonde_interner mangled;
    SONDE_ARRAY(const char *) plain;
};

void sonde_note_name(struct sonde_demangling *names, struct sonde_text name);
void sonde_demangle_noted(struct sonde_demangling *names, struct sonde_profile *profile);
/* The name itself, if it is not mangled. */
struct sonde_text sonde_demangled(const struct sonde_demangling *names, struct sonde_text name);
void sonde_demangling_free(struct sonde_demangling *names);

#endif
