/* libraries FILE...: maps each shared object in turn at one address, calls its entry, and unmaps
 * it. */
#include "workload.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ELF_ENTRY_OFFSET = 24,
    CODE_PAGES = 2
};

DISTINCT void *run_library(const char *path, void *address)
{
    int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0);
    char *base = mmap(address, CODE_PAGES * PAGE_SIZE, PROT_READ | PROT_EXEC,
                      MAP_PRIVATE | (address ? MAP_FIXED : 0), fd, 0);
    REQUIRE(base != MAP_FAILED);
    close(fd);
    ((void (*)(void))(base + *(uint64_t *)(base + ELF_ENTRY_OFFSET)))();
    REQUIRE(munmap(base, CODE_PAGES * PAGE_SIZE) == 0);
    return base;
}

int main(int argc, char **argv)
{
    void *address = NULL;
    for (int i = 1; i < argc; i++)
        address = run_library(argv[i], address);
    return 0;
}
