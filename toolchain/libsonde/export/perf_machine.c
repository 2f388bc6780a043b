/* Tells perf of threads, mappings and kernel functions. */
#include "export/perf_machine.h"

#include "export/naming.h"
#include "symbols/elf.h"

/* A function that is in no file which perf can read is given an address of its own here. */
#define FIRST_MADE_UP_ADDRESS 0xfffe000000000000u
#define MADE_UP_FUNCTION_SIZE 16u

struct sonde_perf_frame {
    struct sonde_perf_address address;
    const struct sonde_region *region; /* of user code; NULL for the kernel's */
    bool is_known;
};

struct sonde_perf_space {
    SONDE_ARRAY(const struct sonde_region *) regions; /* the most recently used first */
    bool is_announced;
};

struct sonde_perf_thread {
    const struct sonde_profile_process *process;
    const char *name;
};

static struct sonde_perf_thread *thread_of(struct sonde_perf_machine *machine, uint32_t tid)
{
    uint64_t *index = sonde_map_at(&machine->thread_indexes, tid);
    if (*index == 0)
        *index = machine->threads.count + 1;
    return SONDE_AT(machine->threads, *index - 1);
}

static void name_thread(struct sonde_perf_machine *machine, const struct sonde_perf_origin *origin,
                        const struct sonde_profile_process *process, const char *name)
{
    struct sonde_perf_thread *thread = thread_of(machine, origin->tid);
    if (thread->process != process) {
        sonde_perf_new_thread(machine->file, origin);
        *thread = (struct sonde_perf_thread){process, NULL};
        /* perf keeps a process's mappings with the thread that has its number. */
        if (origin->tid == origin->pid)
            SONDE_AT(machine->spaces, process->index)->regions.count = 0;
    }
    if (thread->name != name)
        sonde_perf_name_thread(machine->file, origin, *name ? name : "[unknown]");
    thread->name = name;
}

struct sonde_perf_origin sonde_perf_announce_thread(struct sonde_perf_machine *machine,
                                                    const struct sonde_event *event)
{
    const struct sonde_profile_process *process = event->process;
    struct sonde_perf_origin origin = {(uint32_t)sonde_exported_pid(process),
                                       (uint32_t)sonde_exported_tid(event->thread), event->cpu,
                                       event->time_ns, 0};
    struct sonde_perf_space *space = SONDE_AT(machine->spaces, process->index);
    if (!space->is_announced) {
        space->is_announced = true;
        struct sonde_perf_origin leader = origin;
        leader.tid = leader.pid;
        name_thread(machine, &leader, process, event->command);
    }
    name_thread(machine, &origin, process, event->command);
    return origin;
}

static bool is_new_in_kernel(struct sonde_perf_machine *machine, uint64_t start)
{
    return (*sonde_map_at(&machine->kernel_starts, start))++ == 0;
}

/* perf looks for a kernel only in Linux's places, but takes a module from any path. Of a module
 * it maps the section .text. */
static bool announce_kernel_file(struct sonde_perf_machine *machine,
                                 const struct sonde_perf_origin *origin,
                                 const struct sonde_frame *frame, struct sonde_region region)
{
    const struct sonde_elf_section *text =
        region.elf ? sonde_elf_section(region.elf, ".text") : NULL;
    if (!text)
        return false;
    uint64_t distance = sonde_profile_place(machine->finder.profile, frame).address - text->address;
    if (distance >= text->size)
        return false;
    region.start = sonde_lookup_address(frame) - distance;
    region.size = text->size;
    region.file_offset = 0;
    if (is_new_in_kernel(machine, region.start))
        sonde_perf_map(machine->file, origin, &region, true);
    return true;
}

static struct sonde_perf_address announce_by_name(struct sonde_perf_machine *machine,
                                                  const struct sonde_perf_origin *origin,
                                                  const struct sonde_function *function)
{
    uint64_t address = FIRST_MADE_UP_ADDRESS + (uint64_t)function->index * MADE_UP_FUNCTION_SIZE;
    if (is_new_in_kernel(machine, address))
        sonde_perf_symbol(machine->file, origin, address, MADE_UP_FUNCTION_SIZE, function->name);
    machine->has_moved_user_code |= !function->is_kernel;
    return (struct sonde_perf_address){address, true};
}

static struct sonde_perf_frame locate(struct sonde_perf_machine *machine,
                                      const struct sonde_perf_origin *origin,
                                      const struct sonde_frame *frame)
{
    struct sonde_perf_frame located = {{sonde_lookup_address(frame), frame->is_kernel}, NULL, true};
    struct sonde_region region = sonde_find_region(&machine->finder, frame);
    bool is_in_file = frame->is_kernel ? announce_kernel_file(machine, origin, frame, region)
                                       : region.elf != NULL;
    /* An address like a context's would end the chain. */
    if ((!is_in_file && frame->function->is_resolved) ||
        located.address.address >= SONDE_PERF_FIRST_CONTEXT) {
        located.address = announce_by_name(machine, origin, frame->function);
    } else if (!frame->is_kernel) {
        if (region.size == 0)
            region = (struct sonde_region){located.address.address, 0, 0, "[unknown]", "", NULL};
        uint32_t id = sonde_intern(&machine->regions, &region, sizeof region);
        located.region = (const void *)machine->regions.items[id].text;
    }
    return located;
}

static bool overlap(const struct sonde_region *first, const struct sonde_region *second)
{
    return first->start - second->start < SONDE_MAX(second->size, 1) ||
           second->start - first->start < SONDE_MAX(first->size, 1);
}

/* A region of size 0 is an address that nothing covers: it only needs to hide what once did. */
static void announce_region(struct sonde_perf_machine *machine,
                            const struct sonde_perf_origin *origin, struct sonde_perf_space *space,
                            const struct sonde_region *region)
{
    for (size_t i = 0; i < space->regions.count; i++) {
        if (space->regions.items[i] == region) {
            space->regions.items[i] = space->regions.items[0];
            space->regions.items[0] = region;
            return;
        }
    }
    size_t kept = 0, before = space->regions.count;
    for (size_t i = 0; i < before; i++)
        if (!overlap(space->regions.items[i], region))
            space->regions.items[kept++] = space->regions.items[i];
    space->regions.count = kept;
    if (region->size == 0 && kept == before)
        return;
    SONDE_APPEND(space->regions, region);
    struct sonde_region mapped = *region;
    mapped.size = SONDE_MAX(mapped.size, 1);
    sonde_perf_map(machine->file, origin, &mapped, false);
}

struct sonde_perf_address sonde_perf_announce_frame(struct sonde_perf_machine *machine,
                                                    const struct sonde_perf_origin *origin,
                                                    const struct sonde_profile_process *process,
                                                    const struct sonde_frame *frame)
{
    struct sonde_perf_frame *known = SONDE_AT(machine->frames, frame->index);
    if (!known->is_known)
        *known = locate(machine, origin, frame);
    if (known->region)
        announce_region(machine, origin, &machine->spaces.items[process->index], known->region);
    return known->address;
}

void sonde_perf_machine_free(struct sonde_perf_machine *machine)
{
    for (size_t i = 0; i < machine->spaces.count; i++)
        free(machine->spaces.items[i].regions.items);
    free(machine->spaces.items);
    free(machine->frames.items);
    free(machine->threads.items);
    sonde_map_free(&machine->thread_indexes);
    sonde_map_free(&machine->kernel_starts);
    sonde_interner_free(&machine->regions);
    sonde_region_finder_free(&machine->finder);
}
