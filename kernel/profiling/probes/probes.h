/*
 * Probes: a breakpoint at a function's first instruction, and for its return, one at each place
 * that it is called from. No return address is ever changed, so stacks and exceptions stay true.
 */
#ifndef PROBES_PROBES_H
#define PROBES_PROBES_H

#include "breakpoint.h"
#include "files/file.h"
#include "profiling/probes/trap_cost.h"

struct probe {
    struct sonde_probe core;
    struct inode *inode; /* NULL in the kernel */
    uint64_t place;      /* an offset in that file, or an address in the kernel */
    unsigned flags;      /* SONDE_PROBE_* */
    bool is_on;
    bool loops; /* its code jumps back to its start, so only a return tells the next call from a
                   turn */
    struct list link;
    struct probe *next_in_bucket;
};

/* registry.c. To change these takes the kernel lock and probes_lock(); to read them, either. */
#define PROBE_BUCKETS 251
extern struct list all_probes;
extern struct probe *probe_buckets[PROBE_BUCKETS];

#define FOR_EACH_PROBE(probe_) LIST_FOR_EACH(struct probe, probe_, &all_probes, link)
#define FOR_EACH_PROBE_AT(probe_, inode_, place_)                                               \
    for (struct probe *probe_ /* NOLINT */ = probe_buckets[(place_) % PROBE_BUCKETS]; (probe_); \
         (probe_) = (probe_)->next_in_bucket)                                                   \
        if ((probe_)->place == (place_) && (probe_)->inode == (inode_))

static inline bool probe_watches(const struct probe *probe, const struct process *process)
{
    return probe->is_on && (probe->core.member_bit & process->profiling.core.recordings);
}

static inline unsigned probe_allocator(const struct probe *probe)
{
    return probe->flags >> SONDE_PROBE_ALLOCATOR_SHIFT;
}

static inline bool probe_awaits_returns(const struct probe *probe)
{
    return probe->flags & ~SONDE_PROBE_IN_KERNEL || probe->loops;
}

static inline bool probe_keeps_open_calls(const struct probe *probe)
{
    return probe->flags & SONDE_PROBE_RETURNS || probe->loops;
}

/* allocators.c. The first is for every breakpoint in a program, in case a call returns there. */
void allocators_settle(struct trap_frame *frame);
void allocators_enter(enum sonde_allocator allocator, struct trap_frame *frame);

/* open_calls.c. `now` is when the breakpoint was hit. */
/* Records the returns of the calls that end at this frame's pc, and forgets those left behind. */
void open_calls_settle(struct open_calls *open, const struct trap_frame *frame, uint64_t now,
                       const struct trap_cost *trap);
/* Records a call. It awaits its return if there is room, and a `return_address` is given. */
void open_calls_enter(struct open_calls *open, const struct probe *probe,
                      const struct trap_frame *frame, uintptr_t return_address);
/* Makes room for one more, if it can. Both need the kernel lock. */
bool open_calls_reserve(struct open_calls *open);
void open_calls_free(struct open_calls *open);

/* kernel_traps.c. Keeps every CPU's kernel breakpoints out, and this CPU's interrupts. */
unsigned long probes_lock(void);
void probes_unlock(unsigned long interrupts);

/* kernel_code.c. Sites are kept for good, so a CPU that has just hit one always finds it. */
struct kernel_site {
    uintptr_t address; /* 0 if it is free */
    breakpoint_word original;
};

extern struct kernel_site kernel_sites[KERNEL_SITES];

/* Its site, or the free one that it would get. */
static inline struct kernel_site *kernel_site_for(uintptr_t address)
{
    struct kernel_site *site = &kernel_sites[address % KERNEL_SITES];
    for (uintptr_t taken; (taken = __atomic_load_n(&site->address, __ATOMIC_ACQUIRE));) {
        if (taken == address)
            break;
        site = site == &kernel_sites[KERNEL_SITES - 1] ? kernel_sites : site + 1;
    }
    return site;
}

/* These need probes_lock(). The first tells why a function cannot be probed, or makes its site. */
int kernel_code_prepare(uintptr_t address);
bool kernel_code_plant(uintptr_t address);
/* Plants the breakpoints that the probes now need, and takes out the rest. */
void kernel_code_refresh(void);

/* user_code.c */
int user_code_check(struct inode *inode, uint64_t offset);
bool user_code_plant(struct process *process, uintptr_t address);
/* Plants the breakpoints that this process's probes need, and takes out the rest. */
void user_code_refresh(struct process *process);
/* False unless a probe's breakpoint is at the address. */
bool user_code_read(struct address_space *space, uintptr_t address,
                    uint8_t original[LONGEST_INSTRUCTION], size_t *size);
void user_code_restore(struct address_space *space, uintptr_t address);
extern unsigned user_code_restorations;

static inline uint64_t file_offset_of(const struct mapping *mapping, uintptr_t address)
{
    return mapping->offset + (address - mapping->start);
}

/* user_slots.c. Where the current process has a slot for this instruction, or 0. */
uintptr_t user_slot_for(struct slot *slot, const uint8_t *code, size_t size, uintptr_t origin);

#endif
