/* Classifies an address by its call-frame rules, and remembers the answer in its object. */
#include "unwind/site.h"

#include "symbols/internal.h"
#include "trace/x86.h"
#include "unwind/inference.h"

#include <fnmatch.h>

struct sites {
    struct sonde_cfi_table table;
    struct sonde_map known;       /* address * 2 + is_return -> site */
    struct sonde_map effects;     /* of functions, by their start */
    struct sonde_map entry_paths; /* by a hash of both ends */
    struct sonde_arena arena;
};

static void free_sites(void *memory)
{
    struct sites *sites = memory;
    free(sites->table.items);
    sonde_map_free(&sites->known);
    sonde_map_free(&sites->effects);
    sonde_map_free(&sites->entry_paths);
    sonde_arena_free(&sites->arena);
    free(sites);
}

static void add_cfi(struct sites *sites, struct sonde_object *object)
{
    const struct sonde_elf_section *frames = sonde_elf_section(&object->elf, ".debug_frame");
    bool is_compressed = frames ? frames->flags & SONDE_SECTION_IS_COMPRESSED
                                : sonde_elf_section(&object->elf, ".zdebug_frame") != NULL;
    sonde_cfi_add(&sites->table, is_compressed ? sonde_expanded_elf(object) : &object->elf);
}

static struct sites *sites_of(struct sonde_object *object)
{
    if (object->sites)
        return object->sites;
    struct sites *sites = sonde_allocate(1, sizeof *sites);
    object->sites = sites;
    object->free_sites = free_sites;
    add_cfi(sites, object);
    if (object->debug)
        add_cfi(sites, object->debug);
    return sites;
}

static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

bool sonde_is_start_up_code(const char *name)
{
    static const char *const starters[] = {"_start",
                                           "start",
                                           "__libc_start_main",
                                           "__libc_start_call_main",
                                           "libc_start_main_stage2",
                                           "start_thread",
                                           "start_c11",
                                           "clone",
                                           "clone3",
                                           "__clone",
                                           "__clone3",
                                           "runtime.main",
                                           "runtime.mstart*",
                                           "runtime.rt0_go*",
                                           "runtime.clone*",
                                           "runtime.mcall*",
                                           "runtime.morestack*",
                                           NULL};
    return is_among(name, starters);
}

static bool starts_thread(const struct sonde_code *code, const struct sonde_symbol *symbol)
{
    /* A stripped glibc has no names for its two, but each lies just before a public function. */
    static const char *const neighbours[] = {"__libc_start_main", "pthread_create", NULL};
    enum {
        MAX_PADDING = 15
    };
    if (code->size && code->start == sonde_cpu_code_address(code->cpu, code->object->elf.entry) &&
        code->object->elf.type == SONDE_ELF_EXECUTABLE)
        return true;
    if (symbol || !code->size)
        return symbol && sonde_is_start_up_code(symbol->raw_name);
    symbol = sonde_object_symbol(code->object, code->start + code->size + MAX_PADDING);
    return symbol && is_among(symbol->raw_name, neighbours);
}

/* Compilers do not say that a register is restored when they pop it. */
static void forget_popped_registers(const struct sonde_cpu *cpu, struct sonde_cfi_row *row)
{
    if (row->cfa.kind != SONDE_RULE_IS_REGISTER || row->cfa.base != cpu->stack_pointer)
        return;
    for (struct sonde_rule *rule = row->registers; rule < row->registers + SONDE_REGISTER_COUNT;
         rule++)
        if (rule->kind == SONDE_RULE_AT_OFFSET &&
            (int64_t)((uint64_t)row->cfa.offset + rule->offset) < 0)
            rule->kind = SONDE_RULE_UNCHANGED;
}

/* Why a function that keeps a frame pointer may be describing its frame by sp. */
enum stage {
    UNEXPLAINED,
    WITHIN_FRAME,
    BETWEEN_FRAMES,
    LEAVING_FRAME
};

static enum sonde_frame_pointer classify_frame_pointer(const struct sonde_site *site,
                                                       const struct sonde_cfi_row *row,
                                                       enum stage stage)
{
    const struct sonde_cpu *cpu = site->cpu;
    const struct sonde_rule *saved = &row->registers[cpu->frame_pointer];
    const struct sonde_rule *link = &row->registers[site->return_register];
    if (row->cfa.kind == SONDE_RULE_UNDEFINED && !site->link_is_return)
        return SONDE_FP_UNTRUSTWORTHY;
    if (saved->kind == SONDE_RULE_UNCHANGED)
        return SONDE_FP_CALLERS;
    if (saved->kind == SONDE_RULE_AT_EXPRESSION && !site->is_signal_frame)
        return SONDE_FP_OWN; /* gcc, having realigned the stack */
    if (saved->kind != SONDE_RULE_AT_OFFSET || row->cfa.kind != SONDE_RULE_IS_REGISTER)
        return SONDE_FP_UNTRUSTWORTHY;
    if (row->cfa.base == cpu->frame_pointer) {
        int64_t record = (int64_t)((uint64_t)row->cfa.offset + saved->offset);
        if (record == cpu->frame_record * cpu->word_size)
            return SONDE_FP_OWN;
        bool is_leaf = cpu->has_leaf_records && record == -cpu->word_size;
        return is_leaf ? SONDE_FP_OWN_OF_LEAF : SONDE_FP_UNTRUSTWORTHY;
    }
    if (stage == WITHIN_FRAME)
        return SONDE_FP_OWN;
    if (stage == BETWEEN_FRAMES)
        return SONDE_FP_CALLERS;
    if (stage == LEAVING_FRAME)
        return link->kind == SONDE_RULE_UNCHANGED && saved->offset == -cpu->word_size
                   ? SONDE_FP_OWN_OF_LEAF
                   : SONDE_FP_OWN;
    bool has_record = cpu->describes_frames_by_sp && link->kind == SONDE_RULE_AT_OFFSET &&
                      (uint64_t)link->offset - saved->offset == cpu->word_size;
    return has_record ? SONDE_FP_OWN : SONDE_FP_UNTRUSTWORTHY;
}

/* Applies the rules to a made-up stack pointer, as a PLT's depend on the address too. */
static int32_t find_return_slot(const struct sonde_code *code, const struct sonde_site *site,
                                const struct sonde_cfi_row *row)
{
    const struct sonde_cpu *cpu = code->cpu;
    const struct sonde_rule *rule = &row->registers[site->return_register];
    struct sonde_machine_state state = {
        .cpu = cpu, .pc = code->address, .valid = (uint64_t)1 << cpu->stack_pointer};
    uint64_t cfa;
    if (cpu->has_link_register || rule->kind != SONDE_RULE_AT_OFFSET ||
        !sonde_state_apply(&state, &row->cfa, NULL, &cfa) || cfa + rule->offset > INT32_MAX)
        return SONDE_NO_SLOT;
    return (int32_t)((cfa + rule->offset) / cpu->word_size);
}

static void classify_arrival(const struct sonde_code *code, struct sonde_site *site)
{
    if (!code->is_return || site->is_signal_frame || sonde_follows_call(code, &site->callee))
        return;
    const struct sonde_symbol *symbol = sonde_object_symbol(code->object, code->address);
    site->arrival = symbol && symbol->address == code->address ? SONDE_ARRIVAL_PLANTED
                                                               : SONDE_ARRIVAL_IMPOSSIBLE;
}

static unsigned function_effects(struct sites *sites, const struct sonde_code *code)
{
    if (!sonde_map_find(&sites->effects, code->start))
        *sonde_map_at(&sites->effects, code->start) =
            sonde_function_effects((struct sonde_place){code->object, code->start}, code->size);
    return (unsigned)*sonde_map_at(&sites->effects, code->start);
}

/* Searching for an exit path is slow, so it is done only in functions that may end a trap. */
static void classify_exit(struct sites *sites, const struct sonde_code *code,
                          struct sonde_site *site)
{
    unsigned effects = code->size ? function_effects(sites, code) : SONDE_RETURNS;
    bool is_by_hand = site->is_label || !site->has_cfi || site->is_outermost;
    bool may_run_elsewhere = is_by_hand && !(effects & SONDE_RETURNS);
    site->never_returns = !(effects & (SONDE_RETURNS | SONDE_GOES_ASTRAY));
    site->changes_stack = code->is_return && !is_by_hand && !site->cpu->has_link_register &&
                          site->frame_pointer == SONDE_FP_CALLERS && effects & SONDE_MOVES_SP;
    if (site->is_signal_frame || !(may_run_elsewhere || site->is_label ||
                                   effects & (SONDE_RETURNS_FROM_TRAP | SONDE_WRITES_SPECIAL)))
        return;
    const struct sonde_path *path = sonde_find_exit(
        (struct sonde_place){code->object, code->address}, code->is_return, &sites->arena);
    site->leaves_trap = path && path->ending & SONDE_RETURNS_FROM_TRAP;
    if (path)
        site->never_returns = site->leaves_trap;
    if (site->leaves_trap || effects & SONDE_WRITES_SPECIAL)
        site->exit_path = path;
}

static const struct sonde_site *keep_site(struct sites *sites, const struct sonde_site *facts,
                                          const struct sonde_cfi_row *row)
{
    size_t count = 0;
    for (unsigned i = 0; i < SONDE_REGISTER_COUNT; i++)
        count += row->registers[i].kind != SONDE_RULE_UNCHANGED;
    struct sonde_site *site =
        sonde_arena_allocate(&sites->arena, sizeof *site + count * sizeof *site->rules);
    *site = *facts;
    site->cfa = row->cfa;
    for (unsigned i = 0; i < SONDE_REGISTER_COUNT; i++) {
        if (row->registers[i].kind == SONDE_RULE_UNCHANGED)
            continue;
        site->rules[site->rule_count] = row->registers[i];
        site->rules[site->rule_count++].target = i;
    }
    return site;
}

static const struct sonde_site *study(struct sites *sites, struct sonde_place place, bool is_return)
{
    const struct sonde_cpu *cpu = sonde_object_cpu_at(place.object, place.address);
    struct sonde_code code = {cpu, place.object, 0, 0, place.address + is_return, is_return};
    struct sonde_site site = {.cpu = cpu,
                              .object = place.object,
                              .address = code.address,
                              .callee = UINT64_MAX,
                              .return_register = cpu->return_register};
    const struct sonde_symbol *symbol = sonde_object_symbol(place.object, place.address);
    struct sonde_cfi_entry entry;
    struct sonde_cfi_row row;
    site.has_cfi = sonde_cfi_find(&sites->table, place.address, &entry) &&
                   sonde_cfi_row(&entry, place.address, &row);
    if (site.has_cfi) {
        code.start = entry.start;
        code.size = entry.size;
        site.return_register = entry.return_register;
        site.is_signal_frame = entry.is_signal_frame;
        site.is_outermost = row.registers[entry.return_register].kind == SONDE_RULE_UNDEFINED;
    } else if (symbol) {
        code.start = symbol->address;
        code.size = symbol->size;
    }
    struct sonde_inferred inferred =
        site.has_cfi ? sonde_correct_row(&code, &row) : sonde_infer_row(&code, &row);
    forget_popped_registers(cpu, &row);

    bool keeps_frame = site.has_cfi && sonde_cfi_uses_frame_pointer(&entry, cpu->frame_pointer);
    bool is_in_prologue =
        inferred.is_in_prologue && (keeps_frame || !site.has_cfi || cpu->describes_frames_by_sp);
    enum stage stage = is_in_prologue                ? BETWEEN_FRAMES
                       : inferred.has_unstated_frame ? WITHIN_FRAME
                                                     : UNEXPLAINED;
    if (keeps_frame && !is_return)
        stage = inferred.will_restore_frame ? LEAVING_FRAME : BETWEEN_FRAMES;
    site.function = symbol ? symbol->address : code.start;
    site.cfa_is_estimate = inferred.cfa_is_estimate;
    site.link_is_return =
        cpu->has_link_register && !is_return &&
        (is_in_prologue || row.registers[site.return_register].kind == SONDE_RULE_UNCHANGED);
    site.frame_pointer = classify_frame_pointer(&site, &row, stage);
    site.return_slot = find_return_slot(&code, &site, &row);
    site.starts_thread = starts_thread(&code, symbol);
    site.is_main = symbol && strcmp(symbol->raw_name, "main") == 0;
    site.follows_sigreturn = sonde_follows_sigreturn(&code);
    site.is_label = symbol && !sonde_symbol_has_size(symbol);
    site.is_signal_frame |= sonde_starts_sigreturn(&code);
    classify_arrival(&code, &site);
    classify_exit(sites, &code, &site);
    return keep_site(sites, &site, &row);
}

static const struct sonde_site *look_up(const struct sonde_address_space *space, uint64_t address,
                                        bool is_return)
{
    struct sonde_place place;
    if (!space->locate(space->context, address - is_return, &place) || !place.object ||
        !place.object->elf.cpu)
        return NULL;
    struct sites *sites = sites_of(place.object);
    /* A hook gives its return address minus one, where these CPUs can have no instruction. */
    is_return |= place.object->elf.cpu->has_link_register && place.address & 1;
    uint64_t *known = sonde_map_at(&sites->known, place.address * 2 + is_return);
    if (!*known)
        *known = (uintptr_t)study(sites, place, is_return);
    return (const struct sonde_site *)(uintptr_t)*known;
}

const struct sonde_site *sonde_site_at(const struct sonde_address_space *space, uint64_t address,
                                       bool is_return)
{
    if (!space->recent)
        return look_up(space, address, is_return);
    uint64_t layout = space->layout + is_return;
    struct sonde_recent_site *recent =
        &space->recent[sonde_hash_number(address) % SONDE_RECENT_SITES];
    if (!recent->site || recent->address != address || recent->layout != layout)
        *recent = (struct sonde_recent_site){layout, address, look_up(space, address, is_return)};
    return recent->site;
}

/* A kernel may leave out the entries that it never uses, and let other code lie there. */
static bool may_be_vector(struct sonde_place entry, uint64_t table)
{
    const struct sonde_symbol *symbol = sonde_object_symbol(entry.object, entry.address);
    return entry.address != entry.object->elf.entry &&
           (!symbol || !sonde_symbol_has_size(symbol) || symbol->address <= table);
}

const struct sonde_path *sonde_site_entry_path(const struct sonde_site *site, uint64_t first,
                                               unsigned count, unsigned spacing)
{
    struct sites *sites = sites_of(site->object);
    const uint64_t ends[] = {first, count, site->address};
    uint64_t key = sonde_hash_bytes(ends, sizeof ends);
    const uint64_t *known = sonde_map_find(&sites->entry_paths, key);
    if (known)
        return (const struct sonde_path *)(uintptr_t)*known;
    const struct sonde_path *path = NULL;
    for (struct sonde_place entry = {site->object, first}; count-- > 0 && !path;
         entry.address += spacing)
        if (may_be_vector(entry, first))
            path = sonde_find_path(entry, site->address, &sites->arena);
    *sonde_map_at(&sites->entry_paths, key) = (uintptr_t)path;
    return path;
}

uint64_t sonde_innermost_address(const struct sonde_address_space *space, uint64_t pc, uint64_t top)
{
    const struct sonde_site *site = sonde_site_at(space, pc, false);
    if (!site || !site->follows_sigreturn)
        return pc;
    /* The next function may really be about to run, but then its caller is on top of the stack. */
    bool was_called = top && sonde_site_at(space, top, true);
    return was_called ? pc : pc - SONDE_X86_SYSCALL_SIZE;
}

uint64_t sonde_offset_in_function(struct sonde_place place)
{
    struct sonde_cfi_entry entry;
    return sonde_cfi_find(&sites_of(place.object)->table, place.address, &entry)
               ? place.address - entry.start
               : 0;
}

bool sonde_unwound_add(struct sonde_unwound *result, uint64_t address, bool is_return)
{
    if (result->count == result->capacity) {
        result->is_cut = true;
        return false;
    }
    result->frames[result->count++] = (struct sonde_unwound_frame){address, is_return};
    return true;
}
