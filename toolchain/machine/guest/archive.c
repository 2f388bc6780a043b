/* The "newc" form of cpio. */
#include "machine/guest/archive.h"

#include "../../../kernel/host/protocol.h"
#include "base/file.h"
#include "machine/system.h"

#include <unistd.h>

enum {
    HEADER_SIZE = 110,
    WORD_SIZE = 4,
    GUEST_PAGE_SIZE = 4096,
    PARENT_PERMISSIONS = 0755,
    SIZE_LIMIT_MIB = 1024,
};

bool archive_open(struct archive *archive, struct sonde_error *error)
{
    *archive = (struct archive){.file = host_memory_file(error)};
    return archive->file >= 0;
}

bool archive_has(const struct archive *archive, const char *path)
{
    return sonde_interner_find(&archive->paths, path, strlen(path)) != UINT32_MAX;
}

static uint64_t padding_to(uint64_t offset, uint64_t unit)
{
    return (unit - offset % unit) % unit;
}

static bool put(struct archive *archive, const void *bytes, size_t size, size_t padding)
{
    static const char zeros[GUEST_PAGE_SIZE];
    archive->size += size + padding;
    return sonde_write_all(archive->file, bytes, size) &&
           sonde_write_all(archive->file, zeros, padding);
}

/* The name is padded until the content starts on a page, so that the kernel can map it in place. */
static bool put_entry(struct archive *archive, const char *name, unsigned mode, const void *bytes,
                      size_t size, struct sonde_error *error)
{
    if (archive->size + size > (uint64_t)SIZE_LIMIT_MIB << 20)
        return sonde_fail(error, "the guest's files exceed %d MiB at /%s", SIZE_LIMIT_MIB, name);
    size_t name_size = strlen(name) + 1;
    size_t padding = padding_to(archive->size + HEADER_SIZE + name_size,
                                size >= GUEST_PAGE_SIZE ? GUEST_PAGE_SIZE : WORD_SIZE);
    /* inode, mode, user, group, links, time, size, two devices, name size, checksum */
    char *header =
        sonde_format("070701%08zX%08X%016X%08X%08X%08zX%032X%08zX%08X", archive->paths.count, mode,
                     0, 1, JOB_STAGED_TIME, size, 0, name_size + padding, 0);
    bool written = put(archive, header, HEADER_SIZE, 0) && put(archive, name, name_size, padding) &&
                   put(archive, bytes, size, padding_to(size, WORD_SIZE));
    free(header);
    return written || sonde_fail_errno(error, "cannot gather the guest's files");
}

static bool add_entry(struct archive *archive, const char *path, unsigned mode, const void *bytes,
                      size_t size, struct sonde_error *error)
{
    if (!*path || archive_has(archive, path))
        return true;
    char *parent = sonde_duplicate(path, strrchr(path, '/') - path);
    bool added = archive_add_folder(archive, parent, PARENT_PERMISSIONS, error);
    free(parent);
    sonde_intern(&archive->paths, path, strlen(path));
    return added && put_entry(archive, path + 1, mode, bytes, size, error);
}

bool archive_add_folder(struct archive *archive, const char *path, unsigned permissions,
                        struct sonde_error *error)
{
    if (sonde_interner_find(&archive->files, path, strlen(path)) != UINT32_MAX)
        return sonde_fail(error, "the guest's %s is a file, so nothing can go into it", path);
    return add_entry(archive, path, GUEST_KIND_FOLDER | permissions, NULL, 0, error);
}

bool archive_add_file(struct archive *archive, const char *path, unsigned permissions,
                      const void *bytes, size_t size, struct sonde_error *error)
{
    if (!archive_has(archive, path))
        sonde_intern(&archive->files, path, strlen(path));
    return add_entry(archive, path, GUEST_KIND_FILE | permissions, bytes, size, error);
}

bool archive_finish(struct archive *archive, struct sonde_error *error)
{
    /* Where opening /dev/fd/N shares the position, QEMU must find it at the start. */
    return put_entry(archive, "TRAILER!!!", 0, NULL, 0, error) &&
           lseek(archive->file, 0, SEEK_SET) == 0;
}

void archive_close(struct archive *archive)
{
    host_close(&archive->file);
    sonde_interner_free(&archive->paths);
    sonde_interner_free(&archive->files);
}
