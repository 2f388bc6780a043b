# Sonde's port to xv6-riscv. The last line of xv6's Makefile includes this.
#
# No source of xv6's is edited: the linker sends each call of these functions to __wrap_NAME, which
# calls __real_NAME. That holds for calls from other files than the function's own.
PROFILE_WRAPPED = start main scheduler timervec kerneltrap syscall swtch wakeup kalloc kfree \
	acquire release acquiresleep releasesleep plic_claim plic_complete
PROFILE_OBJS = $K/sonde.o $K/profile.o $K/profile_hooks.o $K/profile_entry.o

OBJS += $(PROFILE_OBJS)
$K/kernel: $(PROFILE_OBJS)
$K/kernel: private LDFLAGS += $(PROFILE_WRAPPED:%=--wrap=%)
$(PROFILE_OBJS): CFLAGS += -O2 -DSONDE_TIER=SONDE_TIER_SYSCALLS -DSONDE_LATENCY=1 \
	-DSONDE_TRAP_FRAMES=1 -DSONDE_NOTICES=1 -DSONDE_SELF_CHECK=0

$K/profile_entry.o: $K/profile_entry.S
	$(CC) $(CFLAGS) -c -o $@ $<

# The syscalls that you add get their names too.
$K/profile.o: $K/profile_syscalls.h
$K/profile_syscalls.h: $K/syscall.h
	sed -n 's/^# *define  *SYS_\([A-Za-z0-9_]*\).*/[SYS_\1] = "\1",/p' $< >$@

UPROGS += $U/_profile
fs.img: $U/_profile
