/* The frame that a riscv64 signal handler finds on its stack, laid out as on Linux. */
#include "arch/signal_records.h"
#include "process/process.h"
#include "riscv.h"

#include <asm/sigcontext.h>
#include <asm/ucontext.h>

struct signal_frame {
    siginfo_t info;
    struct ucontext user;
    struct signal_records records;
};

/* Linux keeps this code in its vDSO. Here it gets a page when the first handler runs. */
static bool map_signal_return(struct address_space *space)
{
    static const uint32_t code[] = {0x08b00893, 0x00000073}; /* li a7, rt_sigreturn; ecall */
    uintptr_t start = space_find_gap(space, PAGE_SIZE), end = start + PAGE_SIZE;
    struct mapping page = {.start = start, .end = end, .protection = PROT_WRITE, .path = "[vdso]"};
    if (!start || space_map(space, &page) || copy_to_user(start, code, sizeof code) ||
        space_protect(space, start, end, PROT_READ | PROT_EXEC))
        return false;
    space->signal_return = start;
    return true;
}

/* A leaf saves only its caller's frame pointer, where others have their return address. */
static uintptr_t first_whole_frame(uintptr_t fp)
{
    const uintptr_t largest_frame = 64 * 1024;
    uintptr_t word = 0;
    copy_from_user(&word, fp - sizeof word, sizeof word);
    return word % sizeof word == 0 && word - fp - 1 < largest_frame ? word : fp;
}

bool arch_signal_enter(const struct signal_action *action, const siginfo_t *info, uint64_t mask,
                       uintptr_t stack)
{
    struct trap_frame *frame = user_frame(current_thread());
    struct address_space *space = current_process()->space;
    struct signal_frame saved = {
        .info = *info,
        .user = {.uc_stack = signal_stack_state(), .uc_sigmask = {{mask}}},
    };
    struct sigcontext *context = &saved.user.uc_mcontext;
    memcpy(&context->sc_regs, frame, sizeof context->sc_regs);
    fpu_save(&context->sc_fpregs);
    uintptr_t address = ALIGN_DOWN(stack - sizeof saved, 16);
    if (!space->signal_return && !map_signal_return(space))
        return false;
    /* A frame pointer points just past its record. */
    uintptr_t records = address + offsetof(struct signal_frame, records.pc);
    saved.records = signal_records(records, space->signal_return, frame->pc, frame->ra,
                                   first_whole_frame(frame->s0));
    if (copy_to_user(address, &saved, sizeof saved))
        return false;

    frame->pc = action->handler;
    frame->ra = space->signal_return;
    frame->sp = address;
    frame->s0 = records;
    frame->a0 = info->si_signo;
    frame->a1 = address + offsetof(struct signal_frame, info);
    frame->a2 = address + offsetof(struct signal_frame, user);
    return true;
}

bool arch_signal_return(uint64_t *mask)
{
    struct trap_frame *frame = user_frame(current_thread());
    struct ucontext user;
    if (copy_from_user(&user, frame->sp + offsetof(struct signal_frame, user), sizeof user))
        return false;
    memcpy(frame, &user.uc_mcontext.sc_regs, sizeof user.uc_mcontext.sc_regs);
    fpu_load(&user.uc_mcontext.sc_fpregs);
    *mask = user.uc_sigmask.sig[0];
    return true;
}
