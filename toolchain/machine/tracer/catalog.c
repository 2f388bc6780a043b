/* Tells the plugin the code and the functions of each file that it may meet. */
#include "cpu/cpu.h"
#include "machine/tracer/tracer.h"
#include "symbols/internal.h"

#include <stdio.h>

enum {
    DYNAMIC_SONAME = 14,
    SYSTEM_VECTORS = 16,
    MOST_VECTORS = 512,
    LOWEST_USUAL_RAM = 0x10000000
};

static bool is_full(struct sonde_error *error, const char *what, unsigned limit)
{
    return sonde_fail(error, "the files under --elf have more than %u %s; name fewer of them",
                      limit, what);
}

static bool add_section(struct trace *trace, uint64_t address, const uint8_t *bytes, uint64_t size,
                        struct sonde_error *error)
{
    if (trace->section_count == TRACE_MAX_SECTIONS)
        return is_full(error, "sections of code", TRACE_MAX_SECTIONS);
    if (size > TRACE_MAX_CODE - trace->code_size)
        return is_full(error, "bytes of code", TRACE_MAX_CODE);
    memcpy(trace->code + trace->code_size, bytes, size);
    trace->sections[trace->section_count++] =
        (struct trace_section){address, (uint32_t)size, trace->code_size, trace->file_count};
    trace->code_size += size;
    return true;
}

/* Sections are preferred, because a segment may hold data too, which changes. */
static bool add_code(struct trace *trace, const struct sonde_elf *elf, struct sonde_error *error)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct sonde_elf_section *section = &elf->sections[i];
        if (section->flags & SONDE_SECTION_IS_CODE && section->bytes && section->size &&
            !add_section(trace, section->address, section->bytes, section->size, error))
            return false;
    }
    for (size_t i = 0; !elf->section_count && i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        if (segment->type == SONDE_SEGMENT_LOAD && segment->flags & SONDE_SEGMENT_IS_CODE &&
            !add_section(trace, segment->address, segment->bytes, segment->file_size, error))
            return false;
    }
    return true;
}

static uint32_t add_function(struct trace *trace, uint64_t address)
{
    trace->functions[trace->function_count] =
        (struct trace_function){.address = address, .file = trace->file_count};
    return trace->function_count++;
}

static int compare_addresses(const void *left, const void *right)
{
    return SONDE_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Symbols can nest, so the code is cut wherever one begins or ends. */
static bool add_functions(struct trace *trace, struct sonde_object *object,
                          struct sonde_error *error)
{
    SONDE_ARRAY(uint64_t) cuts = {0};
    struct sonde_map function_by_names = {0};
    sonde_object_symbol(object, 0);
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct sonde_symbol *symbol = &object->symbols.items[i].symbol;
        SONDE_APPEND(cuts, symbol->address);
        SONDE_APPEND(cuts, symbol->address + symbol->size);
    }
    SONDE_SORT(cuts, compare_addresses);
    bool fits = trace->range_count + cuts.count < TRACE_MAX_FUNCTIONS / 2;
    for (size_t i = 0; fits && i + 1 < cuts.count; i++) {
        uint64_t start = cuts.items[i], end = cuts.items[i + 1];
        const struct sonde_symbol *symbol = start < end ? sonde_object_symbol(object, start) : NULL;
        if (!symbol)
            continue;
        uint64_t *function =
            sonde_map_at(&function_by_names, (uintptr_t)sonde_object_function(object, symbol));
        bool is_entry = sonde_object_starts_function(object, start);
        if (!*function)
            *function = add_function(trace, start);
        else if (is_entry && !symbol->is_part)
            trace->functions[*function].address = start;
        trace->ranges[trace->range_count++] =
            (struct trace_range){start, end, (uint32_t)*function, is_entry, symbol->is_part};
    }
    free(cuts.items);
    sonde_map_free(&function_by_names);
    return fits || is_full(error, "functions", TRACE_MAX_FUNCTIONS / 4);
}

static struct trace_function *thumb_function(struct trace *trace, uint64_t pointer)
{
    const struct trace_range *range = trace_range_before(trace, TRACE_KERNEL_FILE, pointer);
    return range && range->start + 1 == pointer ? &trace->functions[range->function] : NULL;
}

/* A Cortex-M image starts with a stack pointer and a table of its handlers. */
static void mark_vectors(struct trace *trace, const uint8_t *bytes, size_t size)
{
    struct sonde_bytes table = sonde_bytes_of(bytes, size);
    uint64_t stack = sonde_bytes_integer(&table, 4), reset = sonde_bytes_integer(&table, 4);
    bool is_entry = reset == trace->files[TRACE_KERNEL_FILE].entry + 1;
    if (stack % 4 || !thumb_function(trace, reset) || !(is_entry || stack >= LOWEST_USUAL_RAM))
        return;
    trace->is_thumb_only = true;
    for (unsigned i = 2; i < MOST_VECTORS && sonde_bytes_left(&table) >= 4; i++) {
        uint64_t pointer = sonde_bytes_integer(&table, 4);
        struct trace_function *handler = thumb_function(trace, pointer);
        if (handler)
            handler->is_vector = true;
        else if (pointer && i >= SYSTEM_VECTORS)
            return;
    }
}

static enum trace_file_kind kind_of(const struct sonde_object *object, bool is_kernel)
{
    const struct sonde_elf *elf = sonde_object_elf(object);
    if (is_kernel)
        return elf && sonde_elf_has_code(elf) ? TRACE_KERNEL : TRACE_LISTING;
    if (elf->type == SONDE_ELF_RELOCATABLE)
        return TRACE_MODULE;
    return sonde_elf_dynamic_string(elf, DYNAMIC_SONAME, 0) ? TRACE_LIBRARY : TRACE_PROGRAM;
}

static bool add_file(struct tracer *tracer, struct sonde_object *object,
                     const struct sonde_given_file *given, struct sonde_error *error)
{
    struct trace *trace = tracer->trace;
    if (trace->file_count == TRACE_MAX_FILES)
        return is_full(error, "files", TRACE_MAX_FILES);
    struct trace_file *file = &trace->files[trace->file_count];
    file->unnamed = add_function(trace, 0);
    file->first_range = trace->range_count;
    if (object) {
        const struct sonde_elf *elf = sonde_object_elf(object);
        file->kind = kind_of(object, trace->file_count == TRACE_KERNEL_FILE);
        file->entry = elf ? sonde_cpu_code_address(elf->cpu, elf->entry) : 0;
        file->is_placed = given->has_address;
        if (given->has_address)
            file->bias = given->address - (elf ? sonde_elf_first_address(elf) : object->code_start);
        if (!add_functions(trace, object, error) || (elf && !add_code(trace, elf, error)))
            return false;
    }
    file->range_count = trace->range_count - file->first_range;
    SONDE_APPEND(tracer->objects, object);
    trace->file_count++;
    return true;
}

/* A 64-bit CPU also runs its 32-bit forerunner, and a Multiboot image is marked as the latter. */
static bool is_x86(const struct sonde_cpu *cpu)
{
    return cpu == &sonde_cpu_x86_64 || cpu == &sonde_cpu_i386;
}

static bool are_traced_alike(const struct sonde_cpu *a, const struct sonde_cpu *b)
{
    return a == b || (is_x86(a) && is_x86(b));
}

static bool choose_cpu(struct tracer *tracer, const struct sonde_object *kernel, const char *target,
                       struct sonde_error *error)
{
    const struct sonde_elf *elf = sonde_object_elf(kernel);
    const struct sonde_cpu *emulated = NULL;
    for (const struct sonde_cpu *const *cpu = sonde_cpus; *cpu && !emulated; cpu++)
        if (strcmp((*cpu)->qemu_target, target) == 0)
            emulated = *cpu;
    tracer->cpu = elf ? elf->cpu : emulated;
    if (!tracer->cpu)
        return sonde_fail(error, "a trace knows x86, RISC-V and Arm, and %s is for another CPU",
                          elf ? sonde_object_path(kernel) : "this QEMU");
    snprintf(tracer->trace->cpu_name, sizeof tracer->trace->cpu_name, "%s", tracer->cpu->name);
    bool fits = !emulated || are_traced_alike(emulated, tracer->cpu) ||
                (emulated == &sonde_cpu_aarch64 && tracer->cpu == &sonde_cpu_arm);
    return fits || sonde_fail(error, "%s is for %s, and this QEMU emulates %s",
                              sonde_object_path(kernel), tracer->cpu->name, emulated->name);
}

/* A build's folder often holds tools for the host too, so a stranger there is passed over. */
static bool add_given(struct tracer *tracer, const struct sonde_given_file *given,
                      const char *target, struct sonde_error *error)
{
    struct sonde_object *object = sonde_object_open(tracer->finder, given->path, error);
    if (!object)
        return given->is_from_folder;
    const struct sonde_elf *elf = sonde_object_elf(object);
    if (tracer->trace->file_count == TRACE_KERNEL_FILE) {
        if (!choose_cpu(tracer, object, target, error))
            return false;
    } else if (!elf || !are_traced_alike(elf->cpu, tracer->cpu)) {
        return given->is_from_folder ||
               sonde_fail(error, "%s is %s", given->path,
                          elf ? "for another CPU than the kernel's"
                              : "a listing, and only the kernel can be found without its bytes");
    }
    sonde_find_debug_file(object);
    return add_file(tracer, object, given, error);
}

bool tracer_fill_catalog(struct tracer *tracer, const struct sonde_given_files *files,
                         const char *target, struct sonde_error *error)
{
    if (!files->count || files->items[0].is_from_folder)
        return sonde_fail(error, "the first --elf must be the kernel itself, and no folder");
    while (tracer->trace->file_count < TRACE_KERNEL_FILE)
        add_file(tracer, NULL, NULL, error);
    for (size_t i = 0; i < files->count; i++)
        if (!add_given(tracer, &files->items[i], target, error))
            return false;
    const struct sonde_elf *kernel = sonde_object_elf(tracer->objects.items[TRACE_KERNEL_FILE]);
    for (size_t i = 0; kernel && tracer->cpu->has_exception_returns && i < kernel->section_count;
         i++)
        if (kernel->sections[i].bytes && kernel->sections[i].flags)
            mark_vectors(tracer->trace, kernel->sections[i].bytes, kernel->sections[i].size);
    return true;
}
