/* What /proc/PID says about a process, in Linux's layouts. */
#include "boot/boot.h"
#include "files/file.h"
#include "process/process.h"

static const char *state_of(const struct process *process)
{
    if (process->is_zombie)
        return "Z (zombie)";
    if (process->is_stopped)
        return "T (stopped)";
    FOR_EACH_THREAD(thread, process) {
        if (thread->state != THREAD_WAITING)
            return "R (running)";
    }
    return "S (sleeping)";
}

static unsigned count_threads(const struct process *process)
{
    unsigned count = 0;
    FOR_EACH_THREAD(thread, process)
        count++;
    return count;
}

static int generate_status(struct inode *content, struct process *process)
{
    const struct identity *user = &process->credentials.user, *group = &process->credentials.group;
    return inode_print(content,
                       "Name:\t%s\nState:\t%s\nPid:\t%d\nPPid:\t%d\n"
                       "Uid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\nThreads:\t%u\n",
                       process->name, state_of(process), process->pid, process->parent->pid,
                       user->real, user->effective, user->saved, user->effective, group->real,
                       group->effective, group->saved, group->effective, count_threads(process));
}

/* The fields that this kernel does not keep are 0. */
static int generate_stat(struct inode *content, struct process *process)
{
    uint64_t time =
        ticks_to_ns(process_run_ticks(process)) / (NS_PER_SECOND / CLOCK_TICKS_PER_SECOND);
    size_t size = 0;
    FOR_EACH_MAPPING(mapping, process->space)
        size += mapping->end - mapping->start;
    return inode_print(content, "%d (%s) %c %d %d %d 0 0 0 0 0 0 0 %lu 0 0 0 20 0 %u 0 0 %zu 0 0\n",
                       process->pid, process->name, *state_of(process), process->parent->pid,
                       process->group, process->session, time, count_threads(process), size);
}

static int generate_command_line(struct inode *content, struct process *process)
{
    const struct address_space *space = process->space;
    for (uintptr_t at = space->arguments_start, step; at < space->arguments_end; at += step) {
        const void *bytes = space_peek(space, at);
        step = bytes_in_page(at, space->arguments_end - at);
        if (bytes && inode_append(content, bytes, step))
            return -ENOMEM;
    }
    return 0;
}

static int generate_maps(struct inode *content, struct process *process)
{
    FOR_EACH_MAPPING(mapping, process->space) {
        int protection = mapping->protection;
        if (inode_print(content, "%lx-%lx %c%c%c%c %lx 00:00 %lu %s\n", mapping->start,
                        mapping->end, protection & PROT_READ ? 'r' : '-',
                        protection & PROT_WRITE ? 'w' : '-', protection & PROT_EXEC ? 'x' : '-',
                        mapping->is_shared ? 's' : 'p', mapping->offset,
                        mapping->file ? mapping->file->inode->number : 0, mapping->path))
            return -ENOMEM;
    }
    return 0;
}

static void register_reports(void)
{
    process_file_register("status", 0444, generate_status);
    process_file_register("stat", 0444, generate_stat);
    process_file_register("cmdline", 0444, generate_command_line);
    process_file_register("maps", 0400, generate_maps);
}
INITCALL(register_reports);
