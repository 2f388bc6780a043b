/* kernel_work syscalls|switches|files|faults|PROCESSES: does little but that, so that hooks are
 * most of a run. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 3000,
    PAGE = 4096
};

static int make_syscalls(void)
{
    for (int i = 0; i < 10 * ROUNDS; i++)
        getppid();
    return 0;
}

/* Two processes pass one byte to and fro. */
static int switch_often(void)
{
    int there[2], back[2];
    char byte = 0;
    if (pipe(there) || pipe(back))
        return 1;
    int is_child = fork() == 0;
    for (int i = 0; i < ROUNDS; i++)
        if (is_child ? read(there[0], &byte, 1) + write(back[1], &byte, 1) != 2
                     : write(there[1], &byte, 1) + read(back[0], &byte, 1) != 2)
            return 1;
    wait(NULL);
    return 0;
}

static int use_files(void)
{
    char bytes[64] = {0};
    for (int i = 0; i < ROUNDS; i++) {
        int file = open("/tmp/work", O_RDWR | O_CREAT, 0600);
        if (write(file, bytes, sizeof bytes) < 0 || read(file, bytes, sizeof bytes) < 0 ||
            close(file))
            return 1;
    }
    return 0;
}

static int take_faults(void)
{
    const size_t size = (size_t)ROUNDS / 10 * PAGE;
    for (int i = 0; i < 10; i++) {
        char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t at = 0; at < size && pages != MAP_FAILED; at += PAGE)
            ((volatile char *)pages)[at] = 1;
        if (pages == MAP_FAILED || munmap(pages, size))
            return 1;
    }
    return 0;
}

/* They are all alive at once. */
static int make_crowd(int count)
{
    int gate[2];
    char byte;
    if (pipe(gate))
        return 1;
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (child <= 0)
            _exit(child < 0 || close(gate[1]) || read(gate[0], &byte, 1));
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    if (*kind >= '0' && *kind <= '9')
        return make_crowd(atoi(kind));
    return strcmp(kind, "syscalls") == 0   ? make_syscalls()
           : strcmp(kind, "switches") == 0 ? switch_often()
           : strcmp(kind, "files") == 0    ? use_files()
                                           : take_faults();
}
