/* User and group IDs. All threads of a process share them; there are no supplementary groups. */
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#define UNCHANGED (-1U)

static struct identity *user(void)
{
    return &current_process()->credentials.user;
}

static struct identity *group(void)
{
    return &current_process()->credentials.group;
}

bool may_control(const struct process *process)
{
    const struct identity *target = &process->credentials.user;
    return is_root() || user()->real == target->real || user()->real == target->saved ||
           user()->effective == target->real || user()->effective == target->saved;
}

static bool may_take(const struct identity *identity, unsigned id)
{
    return is_root() || id == UNCHANGED || id == identity->real || id == identity->effective ||
           id == identity->saved;
}

static long set_three(struct identity *identity, unsigned real, unsigned effective, unsigned saved)
{
    if (!may_take(identity, real) || !may_take(identity, effective) || !may_take(identity, saved))
        return -EPERM;
    if (real != UNCHANGED)
        identity->real = real;
    if (effective != UNCHANGED)
        identity->effective = effective;
    if (saved != UNCHANGED)
        identity->saved = saved;
    profiling_credentials_changed(current_process());
    return 0;
}

static long set_two(struct identity *identity, unsigned real, unsigned effective)
{
    bool saves = real != UNCHANGED || (effective != UNCHANGED && effective != identity->real);
    unsigned saved = effective != UNCHANGED ? effective : identity->effective;
    return set_three(identity, real, effective, saves ? saved : UNCHANGED);
}

static long set_one(struct identity *identity, unsigned id)
{
    if (id == UNCHANGED)
        return -EINVAL;
    unsigned others = is_root() ? id : UNCHANGED;
    return set_three(identity, others, id, others);
}

static long get_three(const struct identity *identity, uintptr_t real, uintptr_t effective,
                      uintptr_t saved)
{
    return copy_to_user(real, &identity->real, sizeof(unsigned))
               ?: copy_to_user(effective, &identity->effective, sizeof(unsigned))
               ?: copy_to_user(saved, &identity->saved, sizeof(unsigned));
}

/* The same six syscalls exist for users and for groups. */
#define IDENTITY_SYSCALLS(id, identity)                                       \
    SYSCALL(get##id, void)                                                    \
    {                                                                         \
        return (identity)->real;                                              \
    }                                                                         \
    SYSCALL(gete##id, void)                                                   \
    {                                                                         \
        return (identity)->effective;                                         \
    }                                                                         \
    SYSCALL(getres##id, uintptr_t real, uintptr_t effective, uintptr_t saved) \
    {                                                                         \
        return get_three(identity, real, effective, saved);                   \
    }                                                                         \
    SYSCALL(set##id, unsigned wanted)                                         \
    {                                                                         \
        return set_one(identity, wanted);                                     \
    }                                                                         \
    SYSCALL(setre##id, unsigned real, unsigned effective)                     \
    {                                                                         \
        return set_two(identity, real, effective);                            \
    }                                                                         \
    SYSCALL(setres##id, unsigned real, unsigned effective, unsigned saved)    \
    {                                                                         \
        return set_three(identity, real, effective, saved);                   \
    }

IDENTITY_SYSCALLS(uid, user())
IDENTITY_SYSCALLS(gid, group())

CONSTANT_SYSCALL(getgroups, 0)
CONSTANT_SYSCALL(setgroups, is_root() ? 0 : -EPERM)
