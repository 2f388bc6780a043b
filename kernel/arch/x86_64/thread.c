/* A thread's x86-64 state. Its FPU registers are kept at the bottom of its kernel stack. */
#include "process/process.h"
#include "syscall/syscall.h"
#include "x86.h"

#include <asm/prctl.h>

#define SAVED_REGISTERS 6 /* by switch_stacks() */
#define INITIAL_FLAGS 0x202
#define INITIAL_X87_CONTROL 0x37f
#define INITIAL_SSE_CONTROL 0x1f80
#define X87_AND_SSE 3

struct fpu_state {
    uint16_t x87_control, x87_status[11];
    uint32_t sse_control;
    char registers[484];
    uint64_t components, reserved[7];
    char avx_registers[256];
};
_Static_assert(sizeof(struct fpu_state) == FPU_STATE_SIZE, "xsave's layout");

bool has_xsave;

void fpu_save(struct thread *thread)
{
    if (has_xsave)
        __asm__ volatile("xsave64 (%0)" ::"r"(thread->stack), "a"(FPU_COMPONENTS), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxsave64 (%0)" ::"r"(thread->stack) : "memory");
}

static void fpu_load(const void *state)
{
    if (has_xsave)
        __asm__ volatile("xrstor64 (%0)" ::"r"(state), "a"(FPU_COMPONENTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" ::"r"(state) : "memory");
}

static const struct fpu_state initial_fpu __attribute__((aligned(64))) = {
    .x87_control = INITIAL_X87_CONTROL,
    .sse_control = INITIAL_SSE_CONTROL,
    .components = X87_AND_SSE,
};

void fpu_reset(void)
{
    fpu_load(&initial_fpu);
}

bool fpu_load_from_user(uintptr_t address)
{
    struct fpu_state state __attribute__((aligned(64)));
    if (copy_from_user(&state, address, sizeof state))
        return false;
    state.sse_control &= UINT16_MAX;
    state.components &= FPU_COMPONENTS;
    memset(state.reserved, 0, sizeof state.reserved);
    fpu_load(&state);
    return true;
}

void arch_thread_init(struct thread *thread)
{
    memcpy(thread->stack, &initial_fpu, sizeof initial_fpu);
    struct trap_frame *frame = memset(user_frame(thread), 0, sizeof *frame);
    uintptr_t *stack = (uintptr_t *)frame;
    *--stack = (uintptr_t)thread_entry;
    for (int i = 0; i < SAVED_REGISTERS; i++)
        *--stack = 0;
    thread->arch.stack_pointer = (uintptr_t)stack;
}

void arch_thread_copy(struct thread *child, uintptr_t stack)
{
    struct trap_frame *frame = user_frame(child);
    *frame = *user_frame(current_thread());
    frame->rax = 0;
    if (stack)
        frame->rsp = stack;
    child->arch.tls = current_thread()->arch.tls;
    fpu_save(child);
}

void arch_thread_set_tls(struct thread *thread, uintptr_t tls)
{
    thread->arch.tls = tls;
    if (thread == current_thread())
        msr_write(MSR_FS_BASE, tls);
}

void arch_thread_exec(uintptr_t entry, uintptr_t stack)
{
    *user_frame(current_thread()) = (struct trap_frame){
        .rip = entry,
        .cs = USER_CODE,
        .rflags = INITIAL_FLAGS,
        .rsp = stack,
        .ss = USER_DATA,
    };
    arch_thread_set_tls(current_thread(), 0);
    fpu_reset();
}

void arch_switch(struct thread *previous, struct thread *next)
{
    struct cpu *cpu = this_cpu();
    if (previous != cpu->idle)
        fpu_save(previous);
    if (next != cpu->idle) {
        fpu_load(next->stack);
        msr_write(MSR_FS_BASE, next->arch.tls);
    }
    cpu->thread = next;
    cpu->arch.task.kernel_stack = thread_stack_top(next);
    switch_stacks(&previous->arch.stack_pointer, next->arch.stack_pointer, thread_stack_top(next));
}

SYSCALL(arch_prctl, int code, uintptr_t address)
{
    if (code == ARCH_GET_FS)
        return copy_to_user(address, &current_thread()->arch.tls, sizeof(uintptr_t));
    if (code != ARCH_SET_FS)
        return -EINVAL;
    if (address >= USER_END)
        return -EPERM;
    arch_thread_set_tls(current_thread(), address);
    return 0;
}

SYSCALL(clone, unsigned long flags, uintptr_t stack, uintptr_t parent_tid, uintptr_t child_tid,
        uintptr_t tls)
{
    return process_clone(flags, stack, parent_tid, child_tid, tls);
}
