/* Gives each file one place in a recording. It may have run at many, so this is where it was found
 * first, or else the next that is free. The kernel keeps the addresses that it was linked for. */
#include "cpu/cpu.h"
#include "machine/foreign/gdb.h"
#include "machine/tracer/writing.h"
#include "symbols/cache.h"
#include "symbols/internal.h"

enum {
    PAGE_SIZE = 4096
};

static const char unknown_name[] = "[unknown]";

static bool overlaps(const struct region *a, const struct region *b)
{
    return a->pid == b->pid && (a->start - b->start < b->size || b->start - a->start < a->size);
}

/* Returns where the region has gone. */
static uint64_t take_region(struct writing *writing, struct region wanted)
{
    const struct sonde_cpu *cpu = writing->tracer->cpu;
    if (!writing->regions.count) {
        const struct sonde_object *kernel = writing->tracer->objects.items[TRACE_KERNEL_FILE];
        SONDE_APPEND(writing->regions, (struct region){KERNEL_SPACE, kernel->code_start,
                                                       kernel->code_end - kernel->code_start});
    }
    for (size_t i = 0; i < writing->regions.count; i++) {
        const struct region *taken = &writing->regions.items[i];
        uint64_t end = wanted.start + wanted.size;
        if (end < wanted.start || sonde_cpu_word(cpu, end) != end) {
            wanted.start %= PAGE_SIZE;
            i = SIZE_MAX;
        } else if (overlaps(taken, &wanted)) {
            wanted.start += (taken->start + taken->size - wanted.start + PAGE_SIZE) & -PAGE_SIZE;
            i = SIZE_MAX;
        }
    }
    SONDE_APPEND(writing->regions, wanted);
    return wanted.start;
}

static void write_mapping(struct writing *writing, struct region region, uint64_t offset,
                          const char *identity, const char *name)
{
    struct sonde_buffer bytes = {0};
    if (strlen(identity) / 2 <= SONDE_MAX_BUILD_ID)
        gdb_parse_hex(identity, &bytes);
    size_t identity_size = bytes.count;
    sonde_buffer_append(&bytes, name, strlen(name));
    bool is_kernel = region.pid == KERNEL_SPACE;
    chunk_writer_add(
        &writing->writer,
        &(struct host_record){
            .type = SONDE_MMAP,
            .time = writing->time,
            .pid = is_kernel ? KERNEL_PID : region.pid,
            .tid = is_kernel ? KERNEL_PID : region.pid,
            HOST_FIELDS(SONDE_EXECUTABLE | SONDE_RESTATED | (is_kernel ? SONDE_IN_KERNEL : 0),
                        region.start, region.size, offset, identity_size),
            .bytes = bytes.items,
            .size = bytes.count});
    sonde_buffer_free(&bytes);
}

static uint64_t map_file(struct writing *writing, uint64_t space, uint32_t file)
{
    struct sonde_object *object = writing->tracer->objects.items[file];
    const struct sonde_elf *elf = sonde_object_elf(object);
    uint64_t size = object->code_end - object->code_start;
    /* A module's sections lie apart, and a fixed program is best known by its own addresses. */
    uint64_t bias = elf->type == SONDE_ELF_EXECUTABLE ? 0 : writing->trace->files[file].bias;
    uint64_t start = sonde_cpu_word(writing->tracer->cpu, object->code_start + bias);
    start = take_region(writing, (struct region){space, start, size});
    bias = start - object->code_start;

    char *absolute = realpath(sonde_object_path(object), NULL);
    const char *path = absolute ? absolute : sonde_object_path(object);
    const char *identity = sonde_object_identity(object);
    sonde_cache_store(path, NULL);
    if (!elf->segment_count)
        write_mapping(writing, (struct region){space, start, size}, 0, identity, path);
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        if (segment->type == SONDE_SEGMENT_LOAD && segment->flags & SONDE_SEGMENT_IS_CODE)
            write_mapping(writing,
                          (struct region){space, segment->address + bias, segment->memory_size},
                          segment->offset, identity, path);
    }
    free(absolute);
    return bias;
}

/* Without a mapping of its own, such code could be taken for the kernel's that is linked there. */
static uint64_t map_unknown_page(struct writing *writing, uint64_t space, uint64_t page)
{
    struct region region = {space, page ? page : PAGE_SIZE, PAGE_SIZE};
    region.start = take_region(writing, region);
    write_mapping(writing, region, page, "", unknown_name);
    return region.start - page;
}

uint64_t recorded_address(struct writing *writing, uint64_t space, uint32_t file,
                          uint64_t own_address)
{
    if (file == TRACE_KERNEL_FILE)
        return own_address;
    if (file == TRACE_UNKNOWN_USER)
        own_address = 0;
    bool is_unknown = file < TRACE_KERNEL_FILE;
    const uint64_t place[] = {space, is_unknown, is_unknown ? own_address & -PAGE_SIZE : file};
    uint64_t key = sonde_hash_bytes(place, sizeof place);
    if (!sonde_map_find(&writing->bias_by_file, key)) {
        uint64_t bias = is_unknown ? map_unknown_page(writing, space, place[2])
                                   : map_file(writing, space, file);
        *sonde_map_at(&writing->bias_by_file, key) = bias;
    }
    return sonde_cpu_word(writing->tracer->cpu,
                          own_address + *sonde_map_find(&writing->bias_by_file, key));
}
