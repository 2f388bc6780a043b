/* Writes the guest's files on the host. */
#define _DARWIN_C_SOURCE /* for O_NOFOLLOW */
#include "machine/guest/delivery.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NEW_FOLDER_PERMISSIONS = 0777,
    KEPT_PERMISSIONS = 0777,
    OWNER_PERMISSIONS = 0600,
};

/* Opens the folder that the first `length` bytes of `path` name, and makes it if need be. */
static int enter_folders(int start, const char *path, size_t length, int flags)
{
    char *names = sonde_duplicate(path, length), *rest;
    flags |= O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int folder = openat(start, path[0] == '/' ? "/" : ".", flags);
    for (char *name = strtok_r(names, "/", &rest); name && folder >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        int parent = folder;
        if (mkdirat(parent, name, NEW_FOLDER_PERMISSIONS) == 0 || errno == EEXIST)
            folder = openat(parent, name, flags);
        else
            folder = -1;
        host_close(&parent);
    }
    free(names);
    return folder;
}

bool delivery_open(struct delivery *delivery, const char *folder, struct sonde_error *error)
{
    *delivery = (struct delivery){.root = -1, .folder = -1, .file = -1};
    if (!folder)
        return true;
    delivery->root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (delivery->root < 0 && errno == ENOENT)
        delivery->root = enter_folders(AT_FDCWD, folder, strlen(folder), 0);
    return (delivery->root >= 0 && access(folder, W_OK) == 0) ||
           sonde_fail_errno(error, "cannot write in the folder %s", folder);
}

/* It holds no NUL, and none of its parts is "", "." or "..". */
static bool stays_inside(const char *path, size_t size)
{
    if (strlen(path) != size)
        return false;
    for (const char *name = path; name <= path + size; name += strcspn(name, "/") + 1) {
        size_t length = strcspn(name, "/");
        if (length <= strlen("..") && strspn(name, ".") == length)
            return false;
    }
    return true;
}

/* What stood there is unlinked and never opened, since it may be a link, a pipe or a device. */
static bool create_entry(struct delivery *delivery)
{
    const char *name = sonde_base_name(delivery->path);
    size_t length =
        delivery->entry.is_folder ? delivery->path_size : (size_t)(name - delivery->path);
    delivery->folder = enter_folders(delivery->root, delivery->path, length, O_NOFOLLOW);
    if (delivery->folder < 0 || delivery->entry.is_folder)
        return delivery->folder >= 0;
    if (unlinkat(delivery->folder, name, 0) != 0 && errno != ENOENT)
        return false;
    delivery->file = openat(delivery->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            (delivery->entry.permissions & KEPT_PERMISSIONS) | OWNER_PERMISSIONS);
    return delivery->file >= 0;
}

static bool begin_entry(struct delivery *delivery, struct sonde_error *error)
{
    delivery->path[delivery->path_size] = '\0';
    if (!stays_inside(delivery->path, delivery->path_size))
        return sonde_fail(error, "refused the guest's file name '%s'", delivery->path);
    delivery->file_count += !delivery->entry.is_folder;
    return delivery->root < 0 || create_entry(delivery) ||
           sonde_fail_errno(error, "cannot create the guest's %s", delivery->path);
}

static bool receive_content(struct delivery *delivery, struct sonde_bytes *input,
                            struct sonde_error *error)
{
    size_t size = SONDE_MIN(delivery->entry.size, sonde_bytes_left(input));
    const uint8_t *bytes = sonde_bytes_take(input, size);
    if (delivery->file >= 0 && !sonde_write_all(delivery->file, bytes, size))
        return sonde_fail_errno(error, "cannot write the guest's %s", delivery->path);
    delivery->entry.size -= size;
    if (delivery->entry.size == 0) {
        host_close(&delivery->file);
        host_close(&delivery->folder);
        delivery->entry_size = delivery->path_size = 0;
    }
    return true;
}

bool delivery_receive(struct delivery *delivery, const void *bytes, size_t size,
                      struct sonde_error *error)
{
    struct sonde_bytes input = sonde_bytes_of(bytes, size);
    struct link_file *entry = &delivery->entry;
    while (sonde_bytes_left(&input) > 0 &&
           link_gather(&input, entry, sizeof *entry, &delivery->entry_size)) {
        if (entry->path_size == 0) {
            delivery->is_complete = true;
            break;
        }
        if (entry->path_size >= sizeof delivery->path)
            return sonde_fail(error, "the guest sent a name of over %d bytes", LINK_PATH_LIMIT);
        if (delivery->path_size < entry->path_size) {
            if (!link_gather(&input, delivery->path, entry->path_size, &delivery->path_size))
                break;
            if (!begin_entry(delivery, error))
                return false;
        }
        if (!receive_content(delivery, &input, error))
            return false;
    }
    return true;
}

void delivery_close(struct delivery *delivery)
{
    if (delivery->file >= 0)
        unlinkat(delivery->folder, sonde_base_name(delivery->path), 0);
    host_close(&delivery->file);
    host_close(&delivery->folder);
    host_close(&delivery->root);
}
