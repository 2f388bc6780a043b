/* Unpacks the initrd, a cpio archive in the "newc" form. File contents stay where they are. */
#include "boot/boot.h"
#include "files/inode.h"
#include "time/time.h"

#define CPIO_ALIGNMENT 4

typedef char hex_field[8];

struct cpio_header {
    char magic[6];
    hex_field inode, mode, uid, gid, links, modified, size, devices[4], name_size, checksum;
    char name[];
};

/* A malformed size is then too large for the archive. */
static uint64_t field(const hex_field digits)
{
    uint64_t number;
    return parse_number(digits, sizeof(hex_field), 16, UINT32_MAX, &number) ? number : UINT32_MAX;
}

static void set_link_target(struct inode *link, const char *data, size_t size)
{
    char target[PATH_MAX];
    format(target, sizeof target, "%.*s", (int)size, data);
    if (inode_set_target(link, target))
        panic("no memory for the initrd's links");
}

static void install(const struct cpio_header *header, const char *data)
{
    unsigned mode = field(header->mode);
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        return;
    struct inode *inode = path_install(header->name, mode);
    inode->mode = mode;
    inode->uid = field(header->uid);
    inode->gid = field(header->gid);
    inode->modified_ns = field(header->modified) * NS_PER_SECOND;
    if (S_ISLNK(mode)) {
        set_link_target(inode, data, field(header->size));
    } else if (S_ISREG(mode)) {
        inode->initrd_data = data;
        inode->size = field(header->size);
    }
}

void initrd_unpack(const char *archive, size_t size)
{
    for (size_t offset = 0; offset + sizeof(struct cpio_header) < size;) {
        const struct cpio_header *header = (const void *)(archive + offset);
        size_t name_size = field(header->name_size);
        size_t data = ALIGN_UP(offset + sizeof *header + name_size, CPIO_ALIGNMENT);
        size_t end = data + field(header->size);
        if (memcmp(header->magic, "070701", sizeof header->magic) != 0 || end > size ||
            name_size == 0 || header->name[name_size - 1])
            panic("the initrd is not a newc cpio archive at byte %zu", offset);
        if (strcmp(header->name, "TRAILER!!!") == 0)
            return;
        install(header, archive + data);
        offset = ALIGN_UP(end, CPIO_ALIGNMENT);
    }
}
