/* What a function's instructions say about its frame, where call-frame information is silent. */
#ifndef SONDE_UNWIND_INFERENCE_H
#define SONDE_UNWIND_INFERENCE_H

#include "symbols/object.h"
#include "unwind/cfi.h"

/* An address, and the function around it. */
struct sonde_code {
    const struct sonde_cpu *cpu;
    struct sonde_object *object;
    uint64_t start, size; /* size is 0 if the function is not known */
    uint64_t address;
    bool is_return;
};

struct sonde_inferred {
    bool is_in_prologue;     /* so the frame pointer and link register are still the caller's */
    bool will_restore_frame; /* an epilogue is about to reload the frame pointer */
    bool has_unstated_frame; /* it has a frame record, of which its rules said nothing */
    bool cfa_is_estimate;    /* good for finding saved registers, but not the caller's sp */
};

/* Makes the rules for code that has none. The CFA stays undefined if it cannot be told. */
struct sonde_inferred sonde_infer_row(const struct sonde_code *code, struct sonde_cfi_row *row);
/* Mends rules that lag behind a prologue or leave out the epilogue, as clang's do off x86. */
struct sonde_inferred sonde_correct_row(const struct sonde_code *code, struct sonde_cfi_row *row);

/* Whether a call precedes the address; true too if the code is absent. A direct call sets
 * `callee`. */
bool sonde_follows_call(const struct sonde_code *code, uint64_t *callee);

/* Whether it is just before, or just after, x86-64's call of rt_sigreturn. */
bool sonde_starts_sigreturn(const struct sonde_code *code);
bool sonde_follows_sigreturn(const struct sonde_code *code);

#endif
