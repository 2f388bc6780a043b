/* All that the unwinders need to know about one address, worked out once. */
#ifndef SONDE_UNWIND_SITE_H
#define SONDE_UNWIND_SITE_H

#include "unwind/cfi.h"
#include "unwind/paths.h"

enum sonde_frame_pointer {
    SONDE_FP_OWN,          /* it points at this function's frame record */
    SONDE_FP_OWN_OF_LEAF,  /* likewise, but the record has no return address (riscv) */
    SONDE_FP_CALLERS,      /* it is as the caller left it */
    SONDE_FP_UNTRUSTWORTHY /* the function may keep anything in it */
};

enum sonde_arrival {
    SONDE_ARRIVAL_BY_CALL,
    SONDE_ARRIVAL_PLANTED,   /* a function's start, put on a new thread's stack as its return */
    SONDE_ARRIVAL_IMPOSSIBLE /* nothing returns here */
};

enum {
    SONDE_NO_SLOT = -1
};

struct sonde_site {
    const struct sonde_cpu *cpu;
    struct sonde_object *object;
    uint64_t address;    /* in the object */
    uint64_t function;   /* its start */
    uint64_t callee;     /* of the direct call before a return address; else UINT64_MAX */
    int32_t return_slot; /* words from the stack pointer to the return address (x86) */
    uint8_t frame_pointer, arrival;
    bool link_is_return; /* the link register holds the return address */
    bool has_cfi, is_signal_frame, cfa_is_estimate;
    bool is_outermost;  /* its CFI says that it has no caller */
    bool starts_thread; /* it is start-up code, and nothing of interest lies beyond */
    bool is_main, follows_sigreturn;
    bool is_label;      /* hand-written, with no size */
    bool changes_stack; /* it has moved to another, though its rules do not say so */
    bool never_returns; /* to a caller */
    bool leaves_trap;   /* it ends with the return from one */
    /* To that return; or to an ordinary one, if it sets special registers on the way; or NULL. */
    const struct sonde_path *exit_path;
    uint8_t return_register, rule_count;
    struct sonde_rule cfa, rules[];
};

/* NULL if the address is in no object whose code can be read. */
const struct sonde_site *sonde_site_at(const struct sonde_address_space *space, uint64_t address,
                                       bool is_return);

static inline bool sonde_site_calls(const struct sonde_site *caller, const struct sonde_site *site)
{
    return caller && caller->object == site->object && caller->callee == site->function;
}

/* A path to the site from one of `count` entries that lie `spacing` bytes apart; or NULL. */
const struct sonde_path *sonde_site_entry_path(const struct sonde_site *site, uint64_t first,
                                               unsigned count, unsigned spacing);

/* Whether a stack may be whole that ends here, for want of a return address. That is so in start-up
 * code, and in a function that nothing calls, such as a task's first. */
bool sonde_site_may_be_root(const struct sonde_site *site);

enum sonde_caller_verdict {
    SONDE_CALLER_IS_TRUE,
    SONDE_CALLER_IS_SIGNAL_RETURN,
    SONDE_CALLER_IS_NONE, /* a null, or what was left or planted where a stack begins */
    SONDE_CALLER_IS_FALSE
};

/* Judges a word that stands where a return address should. Either site may be NULL. */
enum sonde_caller_verdict sonde_judge_caller(const struct sonde_address_space *space,
                                             const struct sonde_site *callee, uint64_t address,
                                             const struct sonde_site **caller);

/* During a syscall the pc is the address after it. rt_sigreturn's ends its function, so there it is
 * padding or another function. This gives the syscall's own address then, and else `pc`. `top` is
 * the word at the stack pointer, or 0. */
uint64_t sonde_innermost_address(const struct sonde_address_space *space, uint64_t pc,
                                 uint64_t top);

/* Appends a frame; or marks the stack as cut, and returns false. */
bool sonde_unwound_add(struct sonde_unwound *result, uint64_t address, bool is_return);

#endif
