/* /proc. A process's directory is made when someone first looks, and goes when it is reaped. */
#include "boot/boot.h"
#include "files/file.h"
#include "process/process.h"

#define MAX_PROCESS_FILES 16
#define MAX_PID_DIGITS 12

static struct process_file {
    const char *name;
    unsigned mode;
    file_generator *generate;
} process_files[MAX_PROCESS_FILES];
static unsigned process_file_count;

static struct inode *proc_root;

void process_file_register(const char *name, unsigned mode, file_generator *generate)
{
    if (process_file_count == MAX_PROCESS_FILES)
        panic("too many files in /proc/PID");
    process_files[process_file_count++] = (struct process_file){name, mode, generate};
}

void proc_forget(struct process *process)
{
    struct inode *directory = process->proc_directory;
    if (!directory)
        return;
    LIST_FOR_EACH(struct entry, entry, &directory->entries, link)
        directory_unlink(entry);
    directory->process = NULL;
    directory_unlink(directory_find(proc_root, directory->name));
    process->proc_directory = NULL;
}

static void take_owner(struct inode *inode, const struct process *process)
{
    inode->uid = process->credentials.user.effective;
    inode->gid = process->credentials.group.effective;
}

static int refresh_owners(struct inode *directory, const char *name)
{
    (void)name;
    LIST_FOR_EACH(struct entry, entry, &directory->entries, link)
        take_owner(entry->inode, directory->process);
    return 0;
}

static int refresh_executable(struct inode *link, const char *name)
{
    (void)name;
    return inode_set_target(link, link->process->path);
}

static int refresh_self(struct inode *link, const char *name)
{
    (void)name;
    char pid[MAX_PID_DIGITS];
    format(pid, sizeof pid, "%d", current_process()->pid);
    return inode_set_target(link, pid);
}

static struct inode *add_inode(struct inode *directory, const char *name, unsigned mode,
                               struct process *process)
{
    struct inode *inode = directory_create(directory, name, mode);
    if (inode)
        inode->process = process;
    return inode;
}

static int make_directory(struct process *process)
{
    char pid[MAX_PID_DIGITS];
    format(pid, sizeof pid, "%d", process->pid);
    struct inode *directory = add_inode(proc_root, pid, S_IFDIR | 0555, process);
    if (!directory)
        return -ENOMEM;
    directory->refresh = refresh_owners;
    process->proc_directory = directory;

    for (const struct process_file *file = process_files; file < process_files + process_file_count;
         file++) {
        struct inode *inode = add_inode(directory, file->name, S_IFREG | file->mode, process);
        if (!inode)
            return -ENOMEM;
        inode->generate = file->generate;
    }
    struct inode *link = add_inode(directory, "exe", S_IFLNK | 0777, process);
    if (!link)
        return -ENOMEM;
    link->refresh = refresh_executable;
    return 0;
}

static int refresh_processes(struct inode *directory, const char *name)
{
    (void)directory;
    uint64_t pid = 0;
    if (name && !parse_number(name, strlen(name), 10, INT32_MAX, &pid))
        return 0;
    FOR_EACH_PROCESS(process) {
        if (name && process->pid != (int)pid)
            continue;
        if (!process->proc_directory && make_directory(process)) {
            proc_forget(process);
            return -ENOMEM;
        }
        take_owner(process->proc_directory, process);
    }
    return 0;
}

static void make_proc(void)
{
    path_install("/proc/self", S_IFLNK | 0777)->refresh = refresh_self;
    proc_root = path_install("/proc", S_IFDIR);
    proc_root->refresh = refresh_processes;
}
INITCALL(make_proc);
