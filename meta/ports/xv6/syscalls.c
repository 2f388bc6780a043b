void *sonde_port_allocate(size_t size) { return kalloc(); }
void sonde_port_release(void *block, size_t size) { kfree(block); }
bool sonde_port_copy_in(void *to, uintptr_t from, size_t size) {
    return either_copyin(to, true, from, size) == 0;
}
bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size) {
    return either_copyout(true, to, (void *)from, size) == 0;
}

/* profile(call, a, b, c, d). Call 0 writes the recording of pid a to the console. */
uint64 sys_profile(void) {
    struct trapframe *frame = myproc()->trapframe;
    struct sonde_recording *recording;
    acquire(&wait_lock);
    long result = frame->a0 ? sonde_call(frame->a0, &frame->a1) : sonde_find(frame->a1, &recording);
    if (!frame->a0 && result == 0)
        sonde_write_log(recording, put_char);
    release(&wait_lock);
    return result;
}
