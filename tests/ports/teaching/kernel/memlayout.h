/* Where things are. Kernel stacks are mapped high, each above a hole. */
#define UART 0x10000000UL
#define POWER_SWITCH 0x100000UL
#define DEVICES 0x40000000UL /* the kernel sees them from here up */
#define KERNBASE 0x80000000UL
#define PHYSTOP (KERNBASE + (16 << 20))
#define DISK PHYSTOP /* where QEMU loads fs.img */
#define DISK_SIZE (1 << 20)
#define DISK_SLOT 16384
#define IMAGE_SIZE (DISK_SLOT - 16)
#define UART0_IRQ 10
#define VIRTIO0_IRQ 1
#define TRAMPOLINE (MAXVA - PGSIZE)
#define KSTACK(index) (MAXVA - ((index) + 1UL) * 2 * PGSIZE)
