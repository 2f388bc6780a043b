# The stand-in's Makefile has the names and the flags of xv6's: no libgcc, and no build IDs.
K = kernel
U = user
OBJS = $K/entry.o $K/start.o $K/main.o $K/memory.o $K/locks.o $K/proc.o $K/trap.o $K/syscall.o
CC = $(TOOLPREFIX)gcc
LD = $(TOOLPREFIX)ld
CFLAGS = -Wall -Werror -O -fno-omit-frame-pointer -ggdb -gdwarf-2 -march=rv64gc -mcmodel=medany \
	-ffreestanding -fno-common -fno-stack-protector -fno-pie -I. $(VERSION)
ASFLAGS = $(CFLAGS)
LDFLAGS = --no-warn-rwx-segments -T kernel.ld

$K/kernel: $(OBJS)
	$(LD) $(LDFLAGS) --defsym=CODE=0x80000000 --defsym=DATA=0x80100000 -o $@ $(OBJS)

_%: %.o $U/library.o
	$(LD) $(LDFLAGS) --defsym=CODE=0 --defsym=DATA=0x1000 -o $@ $^

UPROGS = $U/_init $U/_render $U/_compress $U/_trouble

# Each program has 16 KiB: its name in 16 bytes, and its image.
fs.img: $(UPROGS)
	rm -f $@
	for program in $(UPROGS); do \
		$(TOOLPREFIX)objcopy -O binary $$program image; \
		printf %s "$${program#*_}" >>$@; truncate -s %16 $@; cat image >>$@; truncate -s %16K $@; \
	done

qemu: $K/kernel fs.img
	qemu-system-riscv64 -M virt -bios none -m 32 -nic none -nographic -kernel $K/kernel \
		-device loader,file=fs.img,addr=0x81000000,force-raw=on
