/* Puts breakpoints in the kernel's own code, and takes them out again. */
#include "boot/boot.h"
#include "profiling/probes/probes.h"

/* kernel.ld puts first the code that traps and NMIs run, and within it last the entry code. */
extern const char kernel_trap_text[], kernel_probed_text[];

struct kernel_site kernel_sites[KERNEL_SITES];
struct slot kernel_slots[KERNEL_SITES] __attribute__((aligned(PAGE_SIZE)));
static unsigned site_count;

static void write_code(uintptr_t address, breakpoint_word word)
{
    if (*(const breakpoint_word *)address != word) {
        __atomic_store_n((breakpoint_word *)address, word, __ATOMIC_SEQ_CST);
        instructions_changed();
    }
}

static int make_site(uintptr_t address)
{
    struct kernel_site *site = kernel_site_for(address);
    struct slot *slot = &kernel_slots[site - kernel_sites];

    if (site->address)
        return 0;
    if (site_count >= KERNEL_SITES - KERNEL_SITES / 8)
        return -ENOSPC;
    if (!instruction_displace(slot, (uintptr_t)slot, (const uint8_t *)address, LONGEST_INSTRUCTION,
                              address))
        return -ENOEXEC;
    site_count++;
    site->original = *(const breakpoint_word *)address;
    __atomic_store_n(&site->address, address, __ATOMIC_RELEASE);
    return 0;
}

int kernel_code_prepare(uintptr_t address)
{
    if (address < (uintptr_t)kernel_text_start || address >= (uintptr_t)kernel_text_end)
        return -ENXIO;
    return address < (uintptr_t)kernel_probed_text ? -EDEADLK : make_site(address);
}

/* A return into the entry code can be caught: a kernel breakpoint's own trap leaves another way. */
bool kernel_code_plant(uintptr_t address)
{
    if (address < (uintptr_t)kernel_trap_text || address >= (uintptr_t)kernel_text_end ||
        make_site(address))
        return false;
    write_code(address, BREAKPOINT_WORD);
    return true;
}

void kernel_code_refresh(void)
{
    bool awaits_returns = false;

    FOR_EACH_PROBE(probe) {
        if (probe->is_on && !probe->inode) {
            awaits_returns |= probe_awaits_returns(probe);
            kernel_code_plant(probe->place);
        }
    }
    for (const struct kernel_site *site = kernel_sites; site < kernel_sites + KERNEL_SITES;
         site++) {
        bool is_needed = awaits_returns;
        FOR_EACH_PROBE_AT(probe, NULL, site->address)
            is_needed |= probe->is_on;
        if (site->address && !is_needed)
            write_code(site->address, site->original);
    }
}
