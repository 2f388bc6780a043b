struct sonde_task idle_task;
void sonde_port_list_mappings(struct sonde_process *process) {} /* its name finds a program */

struct sonde_task *sonde_port_task(unsigned cpu) {
    return cpus[cpu].proc ? &cpus[cpu].proc->task : &idle_task;
}

bool sonde_port_user_registers(struct sonde_registers *user) {
    /* The first process has no memory, and junk for registers, until its exec. */
    struct trapframe *frame = mycpu()->proc && mycpu()->proc->sz ? mycpu()->proc->trapframe : 0;
    if (frame)
        *user = (struct sonde_registers){frame->epc, frame->sp, frame->s0, frame->ra, 0, true};
    return frame;
}
