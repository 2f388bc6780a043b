/* The syscalls' numbers. */
#define SYS_fork 1
#define SYS_exec 2
#define SYS_exit 3
#define SYS_wait 4
#define SYS_getpid 5
#define SYS_put 6
#define SYS_read 7
#define SYS_pages 8
#define SYS_grind 9
#define SYS_leak 10
#define SYS_contend 11
#define SYS_use_disk 12
#define SYS_crash 13

#define EACH_SYSCALL(X) \
    X(fork)             \
    X(exec)             \
    X(exit)             \
    X(wait) X(getpid) X(put) X(read) X(pages) X(grind) X(leak) X(contend) X(use_disk) X(crash)
