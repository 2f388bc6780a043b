/* Running out of things. Needs root, an empty folder, little RAM, pid_max=64 and one quiet CPU. */
#include "calls.h"
#include "common.h"

#include <elf.h>
#include <limits.h>
#include <pthread.h>
#include <sys/sysinfo.h>
#include <sys/time.h>

#define PID_MAX 64
#define LIBC_CANNOT_START W_EXITCODE(127, 0)

/* Run again with $EXIT_AT_ONCE set, this program does. */
__attribute__((constructor)) static void exit_at_once(void)
{
    if (getenv("EXIT_AT_ONCE"))
        _exit(0);
}

static long free_pages(void)
{
    struct sysinfo info;
    sysinfo(&info);
    return info.freeram / PAGE;
}

/* Init may still have an orphan to reap. */
static void check_free_pages_return_to(long expected)
{
    for (int tries = 0; tries < 1000 && free_pages() != expected; tries++)
        usleep(1000);
    CHECK_EQUAL(free_pages(), expected);
}

static void exec_file(const char *path)
{
    execve(path, (char *[]){"self", NULL}, (char *[]){"EXIT_AT_ONCE=1", NULL});
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* Each step may fail. */
static void use_everything(void)
{
    int ends[2], fd = open("scratch", O_CREAT | O_RDWR, 0644);
    (void)!pwrite(fd, "x", 1, 10 * PAGE);
    (void)!pipe(ends);
    dup2(fd, 100);
    mkdir("folder", 0755);
    (void)!symlink("scratch", "folder/link");
    open("/proc/self/maps", O_RDONLY);
    char *pages = mmap(NULL, 3 * PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
        *pages = 1;
        mprotect(pages + PAGE, PAGE, PROT_READ);
        mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    exec_file("/proc/self/exe");
}

static int knob, failing_allocation;

static void use_everything_and_fail_once(void)
{
    dprintf(knob, "%d", failing_allocation);
    use_everything();
}

/* Returns whether the failure came. */
static int try_with_failure(int allocation)
{
    failing_allocation = allocation;
    int status = status_of(use_everything_and_fail_once);
    CHECK(status == 0 || status == SIGKILL || status == LIBC_CANNOT_START);
    unlink("scratch");
    unlink("folder/link");
    rmdir("folder");
    char left[2];
    return read(knob, left, sizeof left) > 0 && left[0] == '0';
}

TEST(each_allocation_can_fail_without_a_leak)
{
    knob = open("/sys/kernel/fail_allocation", O_RDWR);
    CHECK_ERROR(write(knob, "1st", 3), EINVAL);
    try_with_failure(0);
    usleep(1); /* so that its code is paged in */
    long before = free_pages();
    int allocation = 1;
    while (try_with_failure(allocation)) {
        check_free_pages_return_to(before);
        allocation++;
    }
    dprintf(knob, "0");
    CHECK(allocation > 100);
}

static void take_all_memory(void)
{
    for (;;)
        *map_pages(1, MAP_PRIVATE) = 1;
}

TEST(a_hog_is_killed_and_its_memory_comes_back)
{
    long before = free_pages();
    CHECK_EQUAL(status_of(take_all_memory), SIGKILL);
    check_free_pages_return_to(before);
    CHECK_ERROR(mmap(NULL, 1L << 36, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
}

static void record_and_take_all_memory(void)
{
    CHECK_EQUAL(syscall(SONDE_CALL_ENABLE, getpid(), SONDE_MASK(SONDE_SAMPLE)), 0);
    take_all_memory();
}

TEST(a_hog_leaves_its_dump)
{
    char name[NAME_MAX];
    pid_t hog = start_child(record_and_take_all_memory);
    CHECK_EQUAL(wait_status(hog), SIGKILL);
    sprintf(name, "limits_%d.profile", hog);
    CHECK_EQUAL(text_of(name)[0], '{');
}

/* The space comes back when the descriptor is closed. */
static int fill_the_file_system(void)
{
    static const char block[16 * PAGE];
    int fd = open("filler", O_CREAT | O_WRONLY, 0644);
    CHECK_EQUAL(unlink("filler"), 0);
    while (write(fd, block, sizeof block) > 0)
        continue;
    CHECK_EQUAL(errno, ENOSPC);
    return fd;
}

TEST(a_full_file_system_refuses_and_recovers)
{
    close(fill_the_file_system()); /* so that its code is paged in */
    long before = free_pages();
    CHECK(close(fill_the_file_system()) == 0 && free_pages() == before);
}

CHILD_TEST(names_run_out_before_memory_does, 0)
{
    char target[PATH_MAX] = "", name[NAME_MAX];
    memset(target, 'x', sizeof target - 1);
    fill_the_file_system();
    int count = 0;
    do
        sprintf(name, "%d", count++);
    while (symlink(target, name) == 0);
    int error = errno;
    while (count--) {
        sprintf(name, "%d", count);
        unlink(name);
    }
    CHECK_EQUAL(error, ENOSPC);
}

CHILD_TEST(pipes_leave_memory_for_init, 0)
{
    int ends[2], filler = fill_the_file_system();
    CHECK(free_pages() > 0); /* so that its code is paged in */
    while (pipe(ends) == 0)
        continue;
    long error = errno, left = free_pages();
    close(filler);
    CHECK_EQUAL(error, ENOMEM);
    CHECK(left > 200);
}

static void fill_a_stream(void)
{
    raise(SIGSTOP);
    for (int i = 0; i < 20000; i++)
        getppid();
}

static void exit_with_zero(void)
{
    _exit(0);
}

/* Each exit wakes the processes that are held back, and must not start their wait anew. */
CHILD_TEST(patience_with_a_silent_reader_runs_out, 0)
{
    const struct sonde_options options = {
        .size = sizeof options,
        .flags = SONDE_HELD,
        .event_mask = SONDE_MASK(SONDE_SYSCALL),
        .buffer_size = 16 * PAGE,
        .mode = SONDE_STREAM,
    };
    pid_t writer = start_child(fill_a_stream);
    CHECK_EQUAL(waitpid(writer, NULL, WUNTRACED), writer);
    CHECK(syscall(SONDE_CALL_START, writer, &options) == 0 && kill(writer, SIGCONT) == 0);
    int tenths = 0;
    for (; tenths < 50 && waitpid(writer, NULL, WNOHANG) == 0; tenths++)
        CHECK(usleep(100000) == 0 && status_of(exit_with_zero) == 0);
    CHECK(tenths >= 19 && tenths <= 22);
}

static long descend(long depth)
{
    volatile char page[PAGE];
    page[0] = 1;
    return depth < 0 ? 0 : descend(depth + 1) + page[0];
}

CHILD_TEST(the_stack_ends, SIGSEGV)
{
    descend(0);
}

CHILD_TEST(descriptors_run_out, 0)
{
    int last = 0;
    for (int fd; (fd = dup(1)) >= 0;)
        last = fd;
    CHECK(errno == EMFILE && last == 1023);
}

static void sleep_forever(void)
{
    pause();
}

TEST(pids_run_out_and_are_reused)
{
    for (int round = 0; round < 2; round++) {
        pid_t children[PID_MAX];
        int count = 0;
        while ((children[count] = start_child(sleep_forever)) > 0)
            CHECK(children[count++] < PID_MAX);
        CHECK(errno == EAGAIN && count > PID_MAX / 2);
        while (count--) {
            kill(children[count], SIGKILL);
            CHECK_EQUAL(wait_status(children[count]), SIGKILL);
        }
    }
}

static void run_damaged(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
    exec_file("damaged");
    CHECK(errno == ENOEXEC || errno == ENOMEM || errno == ENOENT);
    _exit(ENOEXEC);
}

/* Each is refused, or runs and meets its own end. */
TEST(damaged_programs_harm_nothing)
{
    size_t size;
    const char *image = own_image(&size);
    size_t headers = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Phdr);
    write_file("damaged", image, size, 0755);
    int fd = open("damaged", O_WRONLY), refused = 0;
    for (size_t offset = 0; offset < headers; offset += 3) {
        CHECK_EQUAL(pwrite(fd, "\377", 1, offset), 1);
        refused += status_of(run_damaged) == W_EXITCODE(ENOEXEC, 0);
        CHECK_EQUAL(pwrite(fd, image + offset, 1, offset), 1);
    }
    CHECK(refused > 10);
}

static uint64_t fuzz_seed;

static long random_argument(char *buffer)
{
    static const char *const paths[] = {"a",      "b", "a/b", ".", "..", "", "/proc/self/exe",
                                        "/proc/2"};
    static const long edges[] = {-1, AT_FDCWD, PAGE, 1L << 31, 1L << 62, -PAGE, KERNEL_ADDRESS};
    uint64_t kind = check_random(&fuzz_seed) % 8, pick = check_random(&fuzz_seed);
    if (kind == 0)
        return edges[pick % (sizeof edges / sizeof *edges)];
    if (kind <= 2)
        return (long)paths[pick % (sizeof paths / sizeof *paths)];
    if (kind <= 4)
        return (long)buffer + (long)(pick % 4 * PAGE / 2);
    return (long)(pick % (kind == 5 ? 128 : 8));
}

/* It may unmap its own code, or sleep until the alarm. */
static void make_random_syscalls(void)
{
    static const long numbers[] = {
        SYS_openat,    SYS_close,       SYS_read,      SYS_write,     SYS_preadv,
        SYS_pwritev,   SYS_pwrite64,    SYS_lseek,     SYS_ftruncate, SYS_getdents64,
        SYS_mkdirat,   SYS_unlinkat,    SYS_linkat,    SYS_symlinkat, SYS_readlinkat,
        SYS_renameat2, SYS_newfstatat,  SYS_utimensat, SYS_getcwd,    SYS_dup3,
        SYS_fcntl,     SYS_pipe2,       SYS_mmap,      SYS_munmap,    SYS_mprotect,
        SYS_mremap,    SYS_madvise,     SYS_brk,       SYS_futex,     SYS_wait4,
        SYS_prctl,     SYS_sigaltstack,
    };
    char *buffer = map_pages(2, MAP_PRIVATE);
    CHECK(setuid(100) == 0 && close(0) == 0 && close(1) == 0 && close(2) == 0);
    ualarm(20000, 0);
    for (int i = 0; i < 500; i++) {
        long arguments[6];
        for (int j = 0; j < 6; j++)
            arguments[j] = random_argument(buffer);
        syscall(numbers[check_random(&fuzz_seed) % (sizeof numbers / sizeof *numbers)],
                arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    }
    _exit(0);
}

CHILD_TEST(random_syscalls_harm_only_their_caller, 0)
{
    umask(0);
    CHECK(mkdir("open", 0777) == 0 && chdir("open") == 0);
    int survivors = 0;
    for (fuzz_seed = 1; fuzz_seed <= 100; fuzz_seed++)
        survivors += status_of(make_random_syscalls) == 0;
    CHECK(survivors >= 10);
}

TEST(an_unknown_syscall_is_refused)
{
    CHECK_ERROR(syscall(SYS_swapon, 0, 0), ENOSYS);
    CHECK_ERROR(syscall(SYS_swapon, 0, 0), ENOSYS);
    CHECK_ERROR(syscall(-1), ENOSYS);
}
