/* kernel_work syscalls|switches|files|faults: does little but that, so that hooks are most of a
 * run. */
#include <fcntl.h>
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
    char *pages = mmap(NULL, (size_t)ROUNDS * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < ROUNDS && pages != MAP_FAILED; i++)
        ((volatile char *)pages)[i * PAGE] = 1;
    return pages == MAP_FAILED;
}

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    return strcmp(kind, "syscalls") == 0   ? make_syscalls()
           : strcmp(kind, "switches") == 0 ? switch_often()
           : strcmp(kind, "files") == 0    ? use_files()
                                           : take_faults();
}
