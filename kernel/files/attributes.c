/* The syscalls that read and change a file's mode, owner and time. */
#include "files/file.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <asm/stat.h>
#include <linux/time.h>

#define SECTOR_SIZE 512
#define UNCHANGED (-1U)
#define TIME_NOW ((1L << 30) - 1)
#define TIME_UNCHANGED ((1L << 30) - 2)

static int inode_of_descriptor(int fd, struct inode **inode)
{
    const struct file *file = descriptor_file(fd);
    if (!file)
        return -EBADF;
    *inode = file->inode;
    return 0;
}

static int find_inode(int base, uintptr_t path, int flags, struct inode **inode)
{
    const char *first = user_pointer(path, ACCESS_READ);
    if ((flags & AT_EMPTY_PATH) && first && !*first)
        return inode_of_descriptor(base, inode);
    struct location at;
    int error = path_lookup_user(base, path, flags & AT_SYMLINK_NOFOLLOW ? 0 : LOOKUP_FOLLOW, &at);
    if (!error)
        *inode = at.inode;
    return error;
}

/* An inode keeps one time, which stands for all three. */
static int stat_to_user(const struct inode *inode, uintptr_t buffer)
{
    struct stat stat = {
        .st_dev = 1,
        .st_ino = inode->number,
        .st_mode = inode->mode,
        .st_nlink = inode->links,
        .st_uid = inode->uid,
        .st_gid = inode->gid,
        .st_size = inode->size,
        .st_blksize = PAGE_SIZE,
        .st_blocks = ALIGN_UP(inode->size, PAGE_SIZE) / SECTOR_SIZE,
    };
    stat.st_atime = stat.st_ctime = stat.st_mtime = inode->modified_ns / NS_PER_SECOND;
    stat.st_atime_nsec = stat.st_ctime_nsec = stat.st_mtime_nsec =
        inode->modified_ns % NS_PER_SECOND;
    return copy_to_user(buffer, &stat, sizeof stat);
}

SYSCALL(fstat, int fd, uintptr_t buffer)
{
    struct inode *inode;
    return inode_of_descriptor(fd, &inode) ?: stat_to_user(inode, buffer);
}

SYSCALL(newfstatat, int base, uintptr_t path, uintptr_t buffer, int flags)
{
    struct inode *inode;
    return find_inode(base, path, flags, &inode) ?: stat_to_user(inode, buffer);
}

/* It answers for the effective user, where Linux takes the real one. */
SYSCALL(faccessat, int base, uintptr_t path, int wanted)
{
    if (wanted & ~(MAY_READ | MAY_WRITE | MAY_EXECUTE))
        return -EINVAL;
    struct inode *inode;
    return find_inode(base, path, 0, &inode) ?: inode_permits(inode, wanted);
}

static bool is_owner(const struct inode *inode)
{
    return is_root() || current_process()->credentials.user.effective == inode->uid;
}

static int change_mode(struct inode *inode, unsigned mode)
{
    if (!is_owner(inode))
        return -EPERM;
    if (!is_root() && inode->gid != current_process()->credentials.group.effective)
        mode &= ~S_ISGID;
    inode->mode = (inode->mode & S_IFMT) | (mode & PERMISSION_BITS);
    return 0;
}

SYSCALL(fchmod, int fd, unsigned mode)
{
    struct inode *inode;
    return inode_of_descriptor(fd, &inode) ?: change_mode(inode, mode);
}

SYSCALL(fchmodat, int base, uintptr_t path, unsigned mode)
{
    struct inode *inode;
    return find_inode(base, path, 0, &inode) ?: change_mode(inode, mode);
}

static int change_owner(struct inode *inode, unsigned uid, unsigned gid)
{
    uid = uid == UNCHANGED ? inode->uid : uid;
    gid = gid == UNCHANGED ? inode->gid : gid;
    if (!is_root() && (!is_owner(inode) || uid != inode->uid || gid != inode->gid))
        return -EPERM;
    inode->uid = uid;
    inode->gid = gid;
    if (!S_ISDIR(inode->mode))
        inode->mode &= ~(S_ISUID | S_ISGID);
    return 0;
}

SYSCALL(fchown, int fd, unsigned uid, unsigned gid)
{
    struct inode *inode;
    return inode_of_descriptor(fd, &inode) ?: change_owner(inode, uid, gid);
}

SYSCALL(fchownat, int base, uintptr_t path, unsigned uid, unsigned gid, int flags)
{
    struct inode *inode;
    return find_inode(base, path, flags, &inode) ?: change_owner(inode, uid, gid);
}

SYSCALL(utimensat, int base, uintptr_t path, uintptr_t times, int flags)
{
    struct inode *inode;
    struct timespec modified = {.tv_nsec = TIME_NOW};
    int error = path ? find_inode(base, path, flags, &inode) : inode_of_descriptor(base, &inode);
    if (error)
        return error;
    if (times && copy_from_user(&modified, times + sizeof modified, sizeof modified))
        return -EFAULT;
    if (!is_owner(inode) && (modified.tv_nsec != TIME_NOW || inode_permits(inode, MAY_WRITE)))
        return -EPERM;
    if (modified.tv_nsec == TIME_NOW)
        inode->modified_ns = time_of_day_ns();
    else if (modified.tv_nsec != TIME_UNCHANGED)
        return timespec_from_user(times + sizeof modified, &inode->modified_ns);
    return 0;
}

SYSCALL(umask, unsigned mask)
{
    unsigned old = current_process()->umask;
    current_process()->umask = mask & 0777;
    return old;
}
