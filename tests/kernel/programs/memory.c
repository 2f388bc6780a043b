/* Mappings, copy-on-write and the stack. Runs in an empty folder, and passes on Linux too. */
#include "common.h"

static volatile char *pages;

static void read_it(void)
{
    (void)*pages;
}

static void write_it(void)
{
    *pages = 2;
}

static void run_it(void)
{
    ((void (*)(void))pages)();
}

TEST(mapping_errors)
{
    const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    write_text("file", "text", 0644);
    int fd = open("file", O_RDONLY);
    char *page = map_pages(1, MAP_PRIVATE);
    CHECK_ERROR(mmap(NULL, 0, PROT_READ, anonymous, -1, 0), EINVAL);
    CHECK_ERROR(mmap(NULL, PAGE, PROT_READ, MAP_ANONYMOUS, -1, 0), EINVAL);
    CHECK_ERROR(mmap(NULL, -PAGE, PROT_READ, anonymous, -1, 0), ENOMEM);
    CHECK_ERROR(mmap(page + 1, PAGE, PROT_READ, anonymous | MAP_FIXED, -1, 0), EINVAL);
    CHECK_ERROR(mmap(page, PAGE, PROT_READ, anonymous | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
    CHECK_ERROR(mmap((void *)KERNEL_ADDRESS, PAGE, 0, anonymous | MAP_FIXED, -1, 0), ENOMEM);
    CHECK_ERROR(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 999, 0), EBADF);
    CHECK_ERROR(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, 0), EACCES);
    CHECK_ERROR(mprotect(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0), PAGE, READ_WRITE), EACCES);
    CHECK_ERROR(munmap(page + 1, PAGE), EINVAL);
    CHECK_EQUAL(munmap(page, PAGE), 0);
    CHECK_ERROR(mprotect(page, PAGE, PROT_READ), ENOMEM);
    CHECK_ERROR(mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
}

TEST(a_child_gets_a_copy)
{
    pages = map_pages(1, MAP_PRIVATE);
    *pages = 1;
    CHECK_EQUAL(status_of(write_it), 0);
    CHECK_EQUAL(*pages, 1);
}

static void read_zero_into_it(void)
{
    CHECK_EQUAL(read(open("/dev/zero", O_RDONLY), (char *)pages, 1), 1);
}

TEST(a_syscall_writes_to_the_copy)
{
    pages = map_pages(1, MAP_PRIVATE);
    *pages = 1;
    CHECK_EQUAL(status_of(read_zero_into_it), 0);
    CHECK_EQUAL(*pages, 1);
}

TEST(shared_memory_is_shared)
{
    pages = map_pages(1, MAP_SHARED);
    CHECK_EQUAL(status_of(write_it), 0);
    CHECK_EQUAL(*pages, 2);
}

TEST(protection_is_kept)
{
    char *three = map_pages(3, MAP_PRIVATE);
    pages = three + PAGE;
    *pages = 1;
    CHECK_EQUAL(status_of(run_it), SIGSEGV);
    CHECK_EQUAL(mprotect(three + PAGE, PAGE, PROT_READ), 0);
    CHECK_EQUAL(status_of(read_it), 0);
    CHECK_EQUAL(status_of(write_it), SIGSEGV);
    CHECK_EQUAL(mprotect(three + PAGE, PAGE, PROT_NONE), 0);
    CHECK_EQUAL(status_of(read_it), SIGSEGV);
    three[0] = three[2 * PAGE] = 1;
    CHECK_EQUAL(mprotect(three, 3 * PAGE, READ_WRITE), 0);
    CHECK_EQUAL(*pages, 1);
    CHECK_EQUAL(munmap(three + PAGE, PAGE), 0);
    CHECK_EQUAL(status_of(read_it), SIGSEGV);
    CHECK_EQUAL(three[0] + three[2 * PAGE], 2);
}

TEST(the_kernel_is_out_of_reach)
{
    pages = (char *)KERNEL_ADDRESS;
    CHECK_EQUAL(status_of(read_it), SIGSEGV);
    CHECK_EQUAL(status_of(run_it), SIGSEGV);
}

TEST(files_are_mapped)
{
    write_text("mapped", "abc", 0644);
    int fd = open("mapped", O_RDWR);
    char *private = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, fd, 0);
    char *shared = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    private[0] = 'P';
    shared[1] = 'S';
    CHECK_TEXT(private, "Pbc");
    CHECK_TEXT(text_of("mapped"), "aSc");
    pages = shared + PAGE;
    CHECK_EQUAL(status_of(read_it), SIGBUS);
}

TEST(remapping_keeps_the_contents)
{
    char *old = map_pages(3, MAP_PRIVATE);
    old[0] = 1, old[PAGE] = 2, old[2 * PAGE] = 3;
    CHECK_ERROR(mremap(old, 2 * PAGE, 100 * PAGE, 0), ENOMEM);
    char *moved = mremap(old, 2 * PAGE, 100 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved != old);
    CHECK(moved[0] == 1 && moved[PAGE] == 2 && moved[2 * PAGE] == 0 && old[2 * PAGE] == 3);
    CHECK(mremap(moved, 100 * PAGE, PAGE, 0) == moved && mremap(moved, PAGE, 2 * PAGE, 0) == moved);
    CHECK(moved[0] == 1 && moved[PAGE] == 0);
    CHECK(madvise(moved, PAGE, MADV_DONTNEED) == 0 && moved[0] == 0);
}

TEST(a_mapped_file_grows_more_than_once)
{
    int fd = open("growing", O_CREAT | O_RDWR, 0644);
    CHECK_EQUAL(pwrite(fd, "x", 1, 2 * PAGE), 1);
    char *start = mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
    CHECK(mremap(start, 3 * PAGE, PAGE, 0) == start && mremap(start, PAGE, 2 * PAGE, 0) == start);
    CHECK(mremap(start, 2 * PAGE, 3 * PAGE, 0) == start && start[2 * PAGE] == 'x');

    /* A neighbour that shows another part of the file stays apart. */
    CHECK(mmap(start + 2 * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) != MAP_FAILED);
    CHECK_EQUAL(start[2 * PAGE], 0);
}

CHILD_TEST(the_heap_grows_and_shrinks, 0)
{
    char *last = (char *)sbrk(10 * PAGE) + 10 * PAGE - 1;
    *last = 1;
    CHECK(brk(last - 5 * PAGE) == 0 && brk(last + 1) == 0);
    CHECK_EQUAL(*last, 0);
    CHECK_ERROR(brk((void *)KERNEL_ADDRESS), ENOMEM);
}

static long descend(long pages_left)
{
    volatile char page[PAGE];
    page[0] = 1;
    return pages_left ? descend(pages_left - 1) + page[0] : 0;
}

CHILD_TEST(the_stack_holds_seven_megabytes, 0)
{
    CHECK_EQUAL(descend(7 * 256), 7 * 256);
}

TEST(advice_that_is_not_understood_is_refused)
{
    char *page = map_pages(1, MAP_PRIVATE);
    CHECK_EQUAL(madvise(page, PAGE, MADV_SEQUENTIAL), 0);
    CHECK_ERROR(madvise(page, PAGE, 9999), EINVAL);
}
