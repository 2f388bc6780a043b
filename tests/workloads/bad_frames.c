/* bad_frames: spins and makes a syscall in functions whose frame pointers are each a kind of
 * garbage. */
#include "workload.h"
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    TURNS = 1000000
};

#if defined(__x86_64__)
#define RUN_WITH_FRAME_POINTER(garbage)                                                     \
    __asm__ volatile("mov %%rbp, %%r8; mov %0, %%rbp; mov %1, %%eax; 1: dec %%eax; jnz 1b;" \
                     "mov %2, %%eax; syscall; mov %%r8, %%rbp"                              \
                     :                                                                      \
                     : "r"(garbage), "i"(TURNS), "i"(SYS_getppid)                           \
                     : "rax", "rcx", "r8", "r11", "memory")
enum {
    RECORD_OFFSET = 0
}; /* in words, from a frame pointer to the saved one */
#else
#define RUN_WITH_FRAME_POINTER(garbage)                                                  \
    __asm__ volatile("mv t0, s0; mv s0, %0; li a0, %1; 1: addi a0, a0, -1; bnez a0, 1b;" \
                     "li a7, %2; ecall; mv s0, t0"                                       \
                     :                                                                   \
                     : "r"(garbage), "i"(TURNS), "i"(SYS_getppid)                        \
                     : "a0", "a7", "t0", "memory")
enum {
    RECORD_OFFSET = -2
};
#endif

#define GARBAGE_FUNCTION(name)            \
    DISTINCT void name(uintptr_t garbage) \
    {                                     \
        RUN_WITH_FRAME_POINTER(garbage);  \
    }

GARBAGE_FUNCTION(null_pointer)
GARBAGE_FUNCTION(unmapped)
GARBAGE_FUNCTION(forbidden_page)
GARBAGE_FUNCTION(kernel_text)
GARBAGE_FUNCTION(kernel_memory)
GARBAGE_FUNCTION(not_canonical)
GARBAGE_FUNCTION(end_of_memory)
GARBAGE_FUNCTION(misaligned)
GARBAGE_FUNCTION(edge_of_mapping)
GARBAGE_FUNCTION(own_caller)
GARBAGE_FUNCTION(cycle)

static uintptr_t frame_at(uintptr_t *record)
{
    return (uintptr_t)(record - RECORD_OFFSET);
}

int main(void)
{
    _Alignas(16) uintptr_t records[4];
    char *pages =
        mmap(NULL, 2 * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    pages[0] = pages[PAGE_SIZE] = 1;
    REQUIRE(mprotect(pages + PAGE_SIZE, PAGE_SIZE, PROT_NONE) == 0);

    null_pointer(0);
    unmapped(0x12345670000);
    forbidden_page((uintptr_t)pages + PAGE_SIZE + 64);
    kernel_text(0xffffffff80200100);
    kernel_memory(0xffff800000200000);
    not_canonical(0x8000000000001000);
    end_of_memory(0xfffffffffffffff8);
    misaligned((uintptr_t)records + 3);
    edge_of_mapping(frame_at((uintptr_t *)(pages + PAGE_SIZE) - 1));

    records[1] = records[3] = (uintptr_t)__builtin_return_address(0);
    records[0] = frame_at(records);
    own_caller(frame_at(records));
    records[0] = frame_at(records + 2);
    records[2] = frame_at(records);
    cycle(frame_at(records));
    return 0;
}
