/* Describes each block of guest code once, when QEMU translates it. */
#include "plugin/plugin.h"

static struct sonde_arena blocks, sites;
static struct sonde_map site_by_place, run_by_start, side_by_page;

/* Unknown user code may lie elsewhere in every process, so nothing is kept about it. */
static struct site *site_at(uint32_t file, uint64_t own_address)
{
    static struct site unknown;
    if (file == TRACE_UNKNOWN_USER)
        return &unknown;
    uint64_t *found = sonde_map_at(&site_by_place, own_address + file * 0x9e3779b97f4a7c15);
    if (!*found) {
        struct site *site = sonde_arena_allocate(&sites, sizeof *site);
        site->id = (uint32_t)site_by_place.count;
        *found = (uintptr_t)site;
    }
    return (struct site *)(uintptr_t)*found;
}

/* Run 0 takes the counts of code that has no file. */
static uint32_t run_at(uint32_t file, uint64_t own_address, const uint8_t *sizes, uint32_t length)
{
    if (file < TRACE_KERNEL_FILE || !length || trace->run_count == TRACE_MAX_RUNS ||
        trace->size_count + length > TRACE_MAX_RUN_INSTRUCTIONS)
        return 0;
    /* Code that patches itself can have other instructions at the same place. */
    uint32_t shape = (uint32_t)sonde_hash_bytes(sizes, length) << 10 | length;
    uint64_t *found =
        sonde_map_at(&run_by_start, sonde_key_pair(site_at(file, own_address)->id, shape));
    if (!*found) {
        memcpy(trace->sizes + trace->size_count, sizes, length);
        trace->runs[trace->run_count] =
            (struct trace_run){0, own_address, file, trace->size_count, length};
        trace->size_count += length;
        *found = trace->run_count++;
    }
    return (uint32_t)*found;
}

uint32_t shorten_run(uint32_t index, uint32_t length)
{
    struct trace_run *run = &trace->runs[index];
    if (!index || !run->count)
        return 0;
    uint32_t shorter = run_at(run->file, run->address, trace->sizes + run->sizes, length);
    run->count--;
    trace->runs[shorter].count++;
    return shorter;
}

/* Code without a file is the user's if the kernel returned to it from a trap, or if user code
 * led to it. Firmware, which the kernel enters by a trap, counts as the kernel's. */
static bool is_unknown_user_code(uint64_t address, const struct exit *last)
{
    const struct trace_file *kernel = &trace->files[TRACE_KERNEL_FILE];
    uint64_t kernel_address = trace->ranges[kernel->first_range].start;
    if (!last || (int64_t)address < 0 || (kernel_address >> 30 == 3 && address >> 30 == 3))
        return false;
    bool was_user = trace_is_user(trace, last->file);
    bool may_lead_here =
        is_direct_successor(last, address) ||
        (!last->is_direct && last->flow != FLOW_NEXT && last->flow != FLOW_SYSCALL);
    enum {
        UNSEEN,
        KERNEL,
        USER
    };
    uint64_t *side = sonde_map_at(&side_by_page, address / PAGE_SIZE);
    if (last->flow == FLOW_TRAP_RETURN && last->file >= TRACE_KERNEL_FILE)
        *side = USER;
    else if (was_user && (*side == UNSEEN || is_direct_successor(last, address)))
        *side = may_lead_here ? USER : KERNEL;
    return *side == USER;
}

struct placement prepare_code(struct code *code, const struct window *window)
{
    unsigned cpu;
    const struct exit *last = last_exit(&cpu);
    uint64_t address = code->instructions->address;
    code->following = window->bytes + (address - window->address);
    code->following_size = window->size - (address - window->address);
    if (last) {
        bool is_successor = is_direct_successor(last, address);
        bool is_certain_trap = !is_successor && (last->is_direct || last->flow == FLOW_NEXT ||
                                                 last->flow == FLOW_SYSCALL);
        code->is_in_stub = is_certain_trap || is_in_stub(cpu);
        /* Of the direct branches, only a call can change the instruction set. */
        code->knows_mode = is_successor && last->flow != FLOW_CALL;
        code->is_thumb = last->is_thumb;
    }
    if (trace->is_thumb_only)
        code->knows_mode = code->is_thumb = true;
    decoder->decode(code);

    struct placement placement = place_code(window, address, last ? program_on(cpu) : 0);
    if (placement.file == TRACE_UNKNOWN_KERNEL && is_unknown_user_code(address, last))
        placement.file = TRACE_UNKNOWN_USER;
    return placement;
}

uint32_t sure_to_begin(const struct instruction *instructions, size_t count)
{
    uint32_t sure = 1;
    while (sure < count && instructions[sure - 1].cannot_fault)
        sure++;
    return sure;
}

struct block *make_block(const struct code *code, size_t first, struct placement placement)
{
    const struct trace_file *file = &trace->files[placement.file];
    const struct instruction *instructions = code->instructions + first;
    uint64_t own_address = instructions->address - placement.bias, end = UINT64_MAX;
    const struct trace_range *range = trace_range_before(trace, placement.file, own_address);
    const struct trace_range *next = range ? range + 1 : trace->ranges + file->first_range;
    bool is_named = range && own_address < range->end;
    if (is_named)
        end = range->end;
    else if (next < trace->ranges + file->first_range + file->range_count)
        end = next->start;

    uint32_t length = 1;
    while (first + length < code->count && instructions[length].address - placement.bias < end)
        length++;
    struct block *block = sonde_arena_allocate(&blocks, sizeof *block + length);
    for (uint32_t i = 0; i < length; i++) {
        block->sizes[i] = instructions[i].size;
        block->switches_stack |= instructions[i].switches_stack;
    }
    block->length = length;
    block->progress = length - sure_to_begin(instructions, length);
    block->function = is_named ? range->function : file->unnamed;
    block->file = placement.file;
    block->address = instructions->address;
    block->site = site_at(placement.file, own_address);
    block->is_named = is_named;
    block->is_start = is_named && range->is_entry && range->start == own_address;
    block->is_part = is_named && range->is_part;
    block->is_program_entry = file->kind >= TRACE_PROGRAM && file->entry == own_address;
    block->looks_like_vector =
        code->looks_like_vector && !first && !trace_is_user(trace, placement.file);

    const struct instruction *last = &instructions[length - 1];
    uint64_t after = last->address + last->size;
    bool is_returned_to = last->flow == FLOW_CALL || last->flow == FLOW_SYSCALL;
    block->exit = (struct exit){
        .address = last->address,
        .next = after,
        .target = last->target,
        .bias = placement.bias,
        .next_site = is_returned_to && placement.file != TRACE_UNKNOWN_USER
                         ? site_at(placement.file, after - placement.bias)
                         : NULL,
        .function = block->function,
        .file = placement.file,
        .run = run_at(placement.file, own_address, block->sizes, length),
        .flow = last->flow,
        .is_direct = last->is_direct,
        .is_conditional = last->is_conditional,
        .keeps_link = last->keeps_link,
        .is_thumb = code->is_thumb,
        .is_in_part = block->is_part,
    };
    block->runs = &trace->runs[block->exit.run].count;
    return block;
}

void forget_blocks(void)
{
    sonde_arena_free(&blocks);
}
