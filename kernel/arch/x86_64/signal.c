/* The frame that an x86-64 signal handler finds on its stack, laid out as on Linux. */
#include "arch/signal_records.h"
#include "process/process.h"
#include "x86.h"

#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#define FLAGS_USER_MAY_SET 0x40dd5
#define TRAP_AND_DIRECTION_FLAGS 0x500

/* clang-format off */
#define FOR_EACH_REGISTER(DO) \
    DO(r8) DO(r9) DO(r10) DO(r11) DO(r12) DO(r13) DO(r14) DO(r15) \
    DO(rdi) DO(rsi) DO(rbp) DO(rbx) DO(rdx) DO(rax) DO(rcx) DO(rsp) DO(rip)
/* clang-format on */
#define SAVE(name) context->name = frame->name;
#define RESTORE(name) frame->name = context->name;

struct signal_frame {
    uintptr_t return_address;
    struct ucontext user;
    siginfo_t info;
    struct signal_records records;
};

bool arch_signal_enter(const struct signal_action *action, const siginfo_t *info, uint64_t mask,
                       uintptr_t stack)
{
    struct thread *thread = current_thread();
    struct trap_frame *frame = user_frame(thread);
    struct signal_frame saved = {
        .return_address = action->restorer,
        .user = {.uc_stack = signal_stack_state(), .uc_sigmask = mask},
        .info = *info,
    };
    uintptr_t fpu = ALIGN_DOWN(stack - FPU_STATE_SIZE, 64);
    uintptr_t address = ALIGN_DOWN(fpu - sizeof saved, 16) - sizeof saved.return_address;
    struct sigcontext *context = &saved.user.uc_mcontext;
    uintptr_t top = 0, records = address + offsetof(struct signal_frame, records);
    copy_from_user(&top, frame->rsp, sizeof top);
    saved.records = signal_records(records, action->restorer, frame->rip, top, frame->rbp);
    FOR_EACH_REGISTER(SAVE)
    context->eflags = frame->rflags;
    context->fpstate = (void *)fpu;
    fpu_save(thread);
    if (copy_to_user(fpu, thread->stack, FPU_STATE_SIZE) ||
        copy_to_user(address, &saved, sizeof saved))
        return false;

    fpu_reset();
    frame->rip = action->handler;
    frame->rsp = address;
    frame->rbp = records;
    frame->rflags &= ~TRAP_AND_DIRECTION_FLAGS;
    frame->rdi = info->si_signo;
    frame->rsi = address + offsetof(struct signal_frame, info);
    frame->rdx = address + offsetof(struct signal_frame, user);
    frame->rax = 0;
    return true;
}

bool arch_signal_return(uint64_t *mask)
{
    struct trap_frame *frame = user_frame(current_thread());
    struct ucontext user;
    const struct sigcontext *context = &user.uc_mcontext;
    if (copy_from_user(&user, frame->rsp, sizeof user) || context->rip >= USER_END ||
        !fpu_load_from_user((uintptr_t)context->fpstate))
        return false;
    FOR_EACH_REGISTER(RESTORE)
    frame->rflags = (frame->rflags & ~FLAGS_USER_MAY_SET) | (context->eflags & FLAGS_USER_MAY_SET);
    *mask = user.uc_sigmask;
    return true;
}
