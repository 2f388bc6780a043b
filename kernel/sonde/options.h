/* What a recording is made with, in a kernel or through a syscall, and what can go wrong. */
#ifndef SONDE_OPTIONS_H
#define SONDE_OPTIONS_H

#include "format.h"

#define SONDE_DEFAULT_RATE_HZ 1000
#define SONDE_MAX_RATE_HZ 100000
#define SONDE_MIN_SAMPLE_PERIOD 5000
#define SONDE_DEFAULT_DEPTH 128
#define SONDE_DEFAULT_STACK_COPY 16384 /* what `--unwind dwarf` asks for */
#define SONDE_MAX_STACK_COPY 49152
#define SONDE_DEFAULT_BUFFER_SIZE ((uint32_t)4 << 20)
#define SONDE_MIN_BUFFER_SIZE ((uint32_t)16 << 10) /* through a syscall */
#define SONDE_MAX_BUFFER_SIZE ((uint32_t)1 << 30)
#define SONDE_MAX_AUX_SIZE ((uint32_t)32 << 20)

enum sonde_option_flag {
    SONDE_NO_STACKS = 1,   /* `--depth 0` */
    SONDE_NO_CHILDREN = 2, /* children forked from now on are followed unless this is set */
    /* The caller will read it: it leaves no NAME_PID.profile, and stays, under its pid, after its
     * last process has gone (which turns it off), until it is freed or the caller exits. In stream
     * mode, processes that outrun the caller wait for it. */
    SONDE_HELD = 4,
    SONDE_ON_EXEC = 8, /* the process is recorded from its next exec on */
    /* On enabling again, a 0 in `mode` or in `stack_copy_size` is meant, and not just left out. */
    SONDE_MEANS_MODE = 16,
    SONDE_MEANS_UNWINDER = 32,
    SONDE_OPTION_FLAGS = 63
};

/* A field left at 0 takes its default. New fields go at the end. */
struct sonde_options {
    uint32_t size; /* of this struct, as the caller knows it */
    uint32_t flags;
    uint64_t event_mask; /* unknown bits are ignored; SONDE_MASK_STATE is always on */
    uint64_t buffer_size;
    uint32_t mode; /* enum sonde_mode */
    uint32_t rate_hz;
    uint32_t depth;
    uint32_t stack_copy_size; /* not 0: copy registers and stack, in place of the walk */
    uint32_t sample_source;   /* enum sonde_sample_source; ENOTSUP without that counter */
    uint32_t sample_period;   /* counts between its samples */
    uint32_t aux_size;        /* of the AUX area, rounded up to a power of two; 0 means none */
    uint32_t trace_kind; /* enum sonde_trace_kind: what fills it, while the mask has SONDE_AUX */
    /* Not 0: only calls of the function at this offset in this file are traced. */
    uint64_t trace_inode, trace_offset;
    /* Events have whole stacks, but for the types whose bits are in one of these. The first keeps
     * one address: the hook's caller, or where a sample struck. */
    uint32_t caller_only_mask, no_stack_mask;
};

enum sonde_errno {
    SONDE_EPERM = 1,
    SONDE_ESRCH = 3,
    SONDE_E2BIG = 7, /* a string too long, or options that this kernel does not know */
    SONDE_EAGAIN = 11,
    SONDE_ENOMEM = 12, /* also: over a user's cap */
    SONDE_EFAULT = 14,
    SONDE_EINVAL = 22, /* also: reading where there is no recording */
    SONDE_ENOSPC = 28, /* a user's strings are at their limit */
    SONDE_ENOSYS = 38,
    SONDE_ENOTSUP = 95
};

#endif
