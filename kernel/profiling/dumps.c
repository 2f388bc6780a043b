/* Turns a snapshot of a recording into a file, in the binary form or as JSON. */
#include "profiling/dumps.h"

#include "boot/boot.h"
#include "memory/memory.h"
#include "profiling/hooks.h"
#include "read/sonde_read.h"

#define OWNER_ONLY 0600
#define MOST_NAMESAKES 1000

static bool append_chunk(void *inode, const struct sonde_chunk_header *header, const void *payload)
{
    return !inode_append(inode, header, sizeof *header) &&
           !inode_append(inode, payload, header->length);
}

static int write_binary(struct inode *content, struct sonde_recording *recording)
{
    return sonde_snapshot(recording, append_chunk, content) ? 0 : -ENOMEM;
}

static void *allocate(void *context, size_t size)
{
    (void)context;
    return kmalloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    kfree(memory);
}

static bool fetch_chunk(void *inode, uint64_t place, void *buffer, size_t size)
{
    return inode_read_exactly(inode, place, buffer, size);
}

static int convert_to_json(struct inode *content, struct inode *chunks, char *buffer)
{
    static const struct sonde_read_memory memory = {allocate, release, NULL};
    struct sonde_reader *reader = sonde_reader_new(&memory, fetch_chunk, chunks);
    struct sonde_chunk_header header;

    for (uint64_t at = 0; fetch_chunk(chunks, at, &header, sizeof header);
         at += sizeof header + header.length) {
        inode_read(chunks, at, buffer, sizeof header + header.length);
        sonde_reader_add(reader, &header, buffer, at);
    }
    struct sonde_dump *dump = sonde_dump_new(&memory, sonde_reader_start(reader));
    ptrdiff_t size;
    while ((size = sonde_dump_read(dump, buffer, SONDE_MAX_CHUNK_SIZE)) > 0 &&
           !inode_append(content, buffer, size))
        continue;
    sonde_dump_free(dump);
    sonde_reader_free(reader);
    return size ? -ENOMEM : 0;
}

static int write_json(struct inode *content, struct sonde_recording *recording)
{
    struct inode *chunks = inode_create(S_IFREG);
    char *buffer = sonde_port_allocate(SONDE_MAX_CHUNK_SIZE);
    int error = chunks && buffer ? write_binary(chunks, recording) : -ENOMEM;

    error = error ?: convert_to_json(content, chunks, buffer);
    if (buffer)
        sonde_port_release(buffer, SONDE_MAX_CHUNK_SIZE);
    inode_release(chunks);
    return error;
}

static int generate(struct inode *content, const struct process *process,
                    int (*write)(struct inode *, struct sonde_recording *))
{
    struct sonde_recording *recording;
    int error = sonde_find(process ? process->pid : -1, &recording);
    return error == -EPERM ? -EACCES : error ? -ENOENT : write(content, recording);
}

static int generate_json(struct inode *content, struct process *process)
{
    return generate(content, process, write_json);
}

static int generate_binary(struct inode *content, struct process *process)
{
    return generate(content, process, write_binary);
}

static void register_dump_files(void)
{
    process_file_register("perf_events", 0400, generate_json);
    process_file_register("perf_events.sonde", 0400, generate_binary);
    generated_file_register("/sys/kernel/profile", 0400, generate_json);
    generated_file_register("/sys/kernel/profile.sonde", 0400, generate_binary);
}

INITCALL(register_dump_files);

/* As the recording's owner, whoever the process has become, and under a free name unless one was
 * given. */
static int create_dump_file(const struct sonde_exit_dump *dump, struct file **file)
{
    struct identity *user = &current_process()->credentials.user;
    unsigned effective = user->effective;
    char path[SONDE_MAX_DUMP_PATH + sizeof ".1000.profile"];
    int error = -EEXIST;

    user->effective = dump->owner;
    if (dump->is_path_whole)
        error = file_open(AT_FDCWD, dump->path, O_CREAT | O_TRUNC | O_WRONLY, OWNER_ONLY, file);
    for (int namesakes = 0; error == -EEXIST && namesakes <= MOST_NAMESAKES; namesakes++) {
        format(path, sizeof path, namesakes ? "%s.%d.profile" : "%s.profile", dump->path,
               namesakes);
        error = file_open(AT_FDCWD, path, O_CREAT | O_EXCL | O_WRONLY, OWNER_ONLY, file);
    }
    user->effective = effective;
    return error;
}

static void write_exit_dump(const struct file *file, struct sonde_recording *recording)
{
    static const char ending[] = ".sonde";
    size_t size = strlen(file->path);

    if (size >= strlen(ending) && !strcmp(file->path + size - strlen(ending), ending)) {
        if (write_binary(file->inode, recording))
            kprintf("kernel: no memory for %s: it is cut short\n", file->path);
    } else if (write_json(file->inode, recording)) {
        /* The binary form is some fifty times smaller, and every command reads it too. */
        inode_resize(file->inode, 0);
        kprintf("kernel: no memory for %s as JSON: it is %s\n", file->path,
                write_binary(file->inode, recording) ? "cut short" : "in binary form");
    }
}

void write_exit_dumps(void)
{
    for (struct sonde_exit_dump dump; sonde_next_exit_dump(&dump); sonde_close(dump.recording)) {
        struct file *file;
        int error = create_dump_file(&dump, &file);
        if (error) {
            kprintf("kernel: cannot create %s%s (error %d)\n", dump.path,
                    dump.is_path_whole ? "" : ".profile", -error);
            continue;
        }
        if (S_ISREG(file->inode->mode))
            write_exit_dump(file, dump.recording);
        file_release(file);
    }
}
