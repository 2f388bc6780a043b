/*
 * Puts breakpoints in a process's own copy of its code, and takes them out again. The file keeps
 * the original, so there is nothing to remember through a fork or an munmap.
 */
#include "profiling/probes/hooks.h"
#include "profiling/probes/probes.h"

unsigned user_code_restorations;

static bool is_patchable(const struct mapping *mapping)
{
    return mapping && mapping->file && !mapping->is_shared && (mapping->protection & PROT_EXEC);
}

static bool can_displace(const uint8_t *code, size_t size, uintptr_t address)
{
    struct slot slot;
    return instruction_displace(&slot, address, code, size, address);
}

int user_code_check(struct inode *inode, uint64_t offset)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = inode_read(inode, offset, code, sizeof code);
    return !size ? -ENXIO : can_displace(code, size, offset) ? 0 : -ENOEXEC;
}

static bool has_breakpoint_word(const struct address_space *space, uintptr_t address)
{
    const breakpoint_word *word = space_peek(space, address);
    return word && address % sizeof *word == 0 && *word == BREAKPOINT_WORD;
}

static breakpoint_word word_in_file(const struct mapping *mapping, uintptr_t address)
{
    breakpoint_word word = BREAKPOINT_WORD;
    inode_read(mapping->file->inode, file_offset_of(mapping, address), &word, sizeof word);
    return word;
}

/* From memory, as the loader may have relocated it. Returns how much there was. */
static size_t read_code(struct address_space *space, uintptr_t address, uint8_t *code)
{
    size_t size = 0;
    for (const void *alias; size < LONGEST_INSTRUCTION &&
                            (alias = space_pointer(space, address + size, ACCESS_READ));) {
        size_t step = bytes_in_page(address + size, LONGEST_INSTRUCTION - size);
        memcpy(code + size, alias, step);
        size += step;
    }
    return size;
}

static bool write_code(struct address_space *space, uintptr_t address, breakpoint_word word)
{
    breakpoint_word *alias = space_private_pointer(space, address);
    if (!alias)
        return false;
    __atomic_store_n(alias, word, __ATOMIC_SEQ_CST);
    instructions_changed();
    return true;
}

bool user_code_read(struct address_space *space, uintptr_t address,
                    uint8_t original[LONGEST_INSTRUCTION], size_t *size)
{
    const struct mapping *mapping = space_find(space, address);
    if (!is_patchable(mapping) || !has_breakpoint_word(space, address))
        return false;
    breakpoint_word word = word_in_file(mapping, address);
    *size = read_code(space, address, original);
    memcpy(original, &word, sizeof word);
    return word != BREAKPOINT_WORD;
}

bool user_code_plant(struct process *process, uintptr_t address)
{
    struct address_space *space = process->space;
    uint8_t code[LONGEST_INSTRUCTION];

    if (has_breakpoint_word(space, address))
        return true;
    const struct mapping *mapping = space_find(space, address);
    if (!is_patchable(mapping) || !can_displace(code, read_code(space, address, code), address))
        return false;
    breakpoint_word word = word_in_file(mapping, address);
    process->profiling.has_breakpoints = true;
    return !memcmp(code, &word, sizeof word) && write_code(space, address, BREAKPOINT_WORD);
}

void user_code_restore(struct address_space *space, uintptr_t address)
{
    breakpoint_word word = word_in_file(space_find(space, address), address);
    if (word != BREAKPOINT_WORD && write_code(space, address, word))
        user_code_restorations++;
}

void probes_mmap(struct process *process, const struct mapping *mapping)
{
    if (list_is_empty(&all_probes) || !is_patchable(mapping))
        return;
    struct sonde_own_work work = sonde_begin_own_work();
    FOR_EACH_PROBE(probe) {
        uintptr_t distance = probe->place - mapping->offset;
        if (probe->inode == mapping->file->inode && distance < mapping->end - mapping->start &&
            probe_watches(probe, process) && !user_code_plant(process, mapping->start + distance))
            kprintf("kernel: a probe is missing from %s (pid %d): no memory, or changed code\n",
                    process->name, process->pid);
    }
    sonde_end_own_work(work, 0);
}

static void restore_unneeded(const struct process *process, const struct mapping *mapping)
{
    for (uintptr_t page = mapping->start; page < mapping->end; page += PAGE_SIZE) {
        const breakpoint_word *words = space_peek(process->space, page);
        for (size_t i = 0; words && i < PAGE_SIZE / sizeof *words; i++) {
            if (words[i] != BREAKPOINT_WORD)
                continue;
            uintptr_t address = page + i * sizeof *words;
            bool is_needed = false;
            FOR_EACH_PROBE_AT(probe, mapping->file->inode, file_offset_of(mapping, address))
                is_needed |= probe_watches(probe, process);
            if (!is_needed)
                user_code_restore(process->space, address);
            words = space_peek(process->space, page); /* it may be a copy now */
        }
    }
}

void user_code_refresh(struct process *process)
{
    struct sonde_own_work work = sonde_begin_own_work();
    bool awaits_returns = false;

    FOR_EACH_PROBE(probe)
        awaits_returns |=
            probe->inode && probe_watches(probe, process) && probe_awaits_returns(probe);
    FOR_EACH_MAPPING(mapping, process->space) {
        if (process->profiling.has_breakpoints && !awaits_returns && is_patchable(mapping))
            restore_unneeded(process, mapping);
        probes_mmap(process, mapping);
    }
    sonde_end_own_work(work, 0);
}
