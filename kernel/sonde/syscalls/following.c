/* Which processes a recording follows, from their forks and execs to the last one's exit. */
#include "internal.h"

#if SONDE_SYSCALLS

static void sonde_set_recordings(struct sonde_process *process, uintptr_t recordings)
{
    SONDE_STORE(process->recordings, recordings | SONDE_EVERYONE, RELAXED);
}

void sonde_follow_create(struct sonde_process *process)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->options.flags & SONDE_NO_CHILDREN)
            sonde_set_recordings(process, process->recordings & ~recording->member_bit);
        /* A kernel that does not ask sonde_pid_is_taken() has given its pid to a stranger. */
        if (recording->is_for_syscalls && recording->pid == (int32_t)process->pid)
            recording->pid = SONDE_NO_PID;
    }
}

/* The exec brings the mappings, so the process and its thread are all there is to restate. */
static void sonde_begin_at_exec(struct sonde_recording *recording, struct sonde_process *process)
{
    recording->awaits_exec = false;
    if (recording->is_on) {
        sonde_core.restating = recording;
        sonde_restate_process(process, true);
        sonde_core.restating = NULL;
    }
    sonde_set_recordings(process, process->recordings | recording->member_bit);
}

/* Returns the recordings that must leave the process, as it has gained a privilege. */
uintptr_t sonde_follow_exec(struct sonde_process *process)
{
    uintptr_t leaving = 0;
    SONDE_EACH_RECORDING(recording) {
        if (recording->awaits_exec && recording->root == process)
            sonde_begin_at_exec(recording, process);
        if (process->is_set_id && recording->is_unprivileged)
            leaving |= recording->member_bit & process->recordings;
    }
    return leaving;
}

static bool sonde_has_members(const struct sonde_recording *recording)
{
    SONDE_EACH_MEMBER(process, recording) {
        return true;
    }
    return false;
}

/* Turns off each recording whose root and last follower have gone. */
static void sonde_stop_those_without_members(void)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->is_for_syscalls && !recording->root && !sonde_has_members(recording)) {
            sonde_stop(recording);
            recording->awaits_dump = !recording->holder;
        }
    }
}

void sonde_unfollow(struct sonde_process *process, uintptr_t recordings)
{
    SONDE_EACH_RECORDING(recording) {
        if (!(recording->member_bit & recordings))
            continue;
        if (recording->root == process)
            sonde_stop(recording);
        else
            sonde_write_run_times(recording, process);
    }
    sonde_set_recordings(process, process->recordings & ~recordings);
    sonde_stop_those_without_members();
}

void sonde_follow_exit(struct sonde_process *process, const char *directory)
{
    sonde_set_recordings(process, 0);
    for (struct sonde_recording *recording = sonde_core.recordings, *next; recording;
         recording = next) {
        next = recording->next;
        if (recording->root == process) {
            if (!*recording->dump_path)
                sonde_name_dump(recording, directory);
            recording->root = NULL;
        }
        if (recording->holder == process)
            sonde_close(recording);
    }
    sonde_stop_those_without_members();
    sonde_release_unused_strings();
}

void sonde_forget_members(const struct sonde_recording *recording)
{
    SONDE_EACH_MEMBER(process, recording) {
        sonde_set_recordings(process, process->recordings & ~recording->member_bit);
    }
    sonde_release_unused_strings();
}

bool sonde_pid_is_taken(uint32_t pid)
{
    return sonde_recording_of((int32_t)pid) != NULL;
}

#endif
