/* What the kernel with tasks needs of each CPU and its board. The rest is in the .S files. */
#include <stdbool.h>
#include <stdint.h>

#define REGISTER(type, address) (*(volatile __typeof__(type) *)(uintptr_t)(address))

struct frame;
extern const char vectors[], timer_entry[], call_entry[];

/* Takes 2 * count + 1 instructions, and on i386 one more. */
void spin(unsigned count);
void switch_stack(uintptr_t **from, uintptr_t *to);
int save_point(uintptr_t *point) __attribute__((returns_twice));
void jump_to_point(uintptr_t *point);
void system_call(void);
void mask_interrupts(void);
void halt(void);

struct frame *schedule(struct frame *frame);
void on_tick(void);
void kernel_main(void);

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
#define SWITCHED_WORDS 7
#define SAVED_WORDS 15
#define CPU_WORDS 5
#else
#define SWITCHED_WORDS 5
#define SAVED_WORDS 8
#define CPU_WORDS 3
#endif
#define SWITCHED_LINK (SWITCHED_WORDS - 1)

struct frame {
    uintptr_t words[SAVED_WORDS + CPU_WORDS];
};

static inline void write_port(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" ::"a"(value), "d"(port));
}

static inline void put_char(char character)
{
    write_port(0x3f8, (uint8_t)character);
}

static inline void prepare_frame(struct frame *frame, uintptr_t entry)
{
    frame->words[SAVED_WORDS] = entry;
    frame->words[SAVED_WORDS + 1] = 8;
    frame->words[SAVED_WORDS + 2] = 0x202;
#ifdef __x86_64__
    frame->words[SAVED_WORDS + 3] = (uintptr_t)frame - 8;
#endif
}

/* The PIT counts once, in steps of 838 instructions. */
static inline void arm_timer(unsigned jitter)
{
    write_port(0x20, 0x20);
    write_port(0x21, 0xfe);
    write_port(0x43, 0x10);
    write_port(0x40, (uint8_t)(1 + jitter % 2));
}

static inline void start_board(void)
{
    static uint16_t gates[34][sizeof(void *)];
    for (int i = 32; i < 34; i++) {
        uintptr_t entry = (uintptr_t)(i == 32 ? timer_entry : call_entry);
        gates[i][0] = (uint16_t)entry;
        gates[i][1] = 8;
        gates[i][2] = 0x8e00;
        gates[i][3] = (uint16_t)(entry >> 16);
    }
    struct __attribute__((packed)) {
        uint16_t limit;
        const void *table;
    } pointer = {sizeof gates - 1, gates};
    __asm__ volatile("lidt %0" ::"m"(pointer) : "memory");
#ifdef __x86_64__
    __asm__ volatile("mov %0, %%ss" ::"r"(0));
#else
    static const uint64_t segments[] = {0, 0x00cf9b000000ffff};
    pointer.limit = sizeof segments - 1;
    pointer.table = segments;
    __asm__ volatile("lgdt %0" ::"m"(pointer) : "memory");
#endif
    static const uint8_t to_pic[] = {32, 4, 1, 0xff};
    write_port(0x20, 0x11);
    for (unsigned i = 0; i < sizeof to_pic; i++)
        write_port(0x21, to_pic[i]);
}

#elif defined(__riscv)

#define SWITCHED_WORDS 16
#define SWITCHED_LINK 12

/* A register's number is its place, and the pc takes that of x0. */
struct frame {
    uintptr_t words[32];
};

static inline void put_char(char character)
{
    REGISTER(char, 0x10000000) = character;
}

static inline void prepare_frame(struct frame *frame, uintptr_t entry)
{
    frame->words[0] = entry;
    frame->words[2] = (uintptr_t)frame;
}

static inline void arm_timer(unsigned jitter)
{
    REGISTER(uint32_t, 0x2004004) = 0;
    REGISTER(uint32_t, 0x2004000) = REGISTER(uint32_t, 0x200bff8) + 4 + jitter;
    __asm__ volatile("csrs mie, %0" ::"r"(0x80));
}

static inline void start_board(void)
{
    __asm__ volatile("csrw mtvec, %0" ::"r"(vectors));
}

#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#define SWITCHED_WORDS 9
#define SWITCHED_LINK 8

/* r4 to r11, and then what the CPU stacks. */
struct frame {
    uintptr_t words[16];
};

static inline void put_char(char character)
{
    REGISTER(uint32_t, 0x40004000) = (uint32_t)character;
}

static inline void prepare_frame(struct frame *frame, uintptr_t entry)
{
    frame->words[14] = entry - 1;
    frame->words[15] = 1 << 24;
}

static inline void arm_timer(unsigned jitter)
{
    REGISTER(uint32_t, 0xe000e014) = 10 + jitter;
    REGISTER(uint32_t, 0xe000e010) = 7;
}

static inline void start_board(void)
{
    REGISTER(uint32_t, 0x40004008) = 1;
    REGISTER(uint32_t, 0xe000ed20) = 0xffff0000;
    REGISTER(uint32_t, 0xe000ed08) = (uintptr_t)vectors;
}

#else

#ifdef __aarch64__
#define SWITCHED_WORDS 12
#define SWITCHED_LINK 11

/* x0 to x30, and then the pc and the status. */
struct frame {
    uintptr_t words[34];
};

static inline void prepare_frame(struct frame *frame, uintptr_t entry)
{
    frame->words[31] = entry;
    frame->words[32] = 5;
}

#define SET_TIMER "msr cntv_tval_el0, %x0; msr cntv_ctl_el0, %x1"
#define SET_VECTORS "msr vbar_el1, %0"
#else
#define SWITCHED_WORDS 9
#define SWITCHED_LINK 8

/* r0 to r12, lr, and then the pc and the status. */
struct frame {
    uintptr_t words[16];
};

static inline void prepare_frame(struct frame *frame, uintptr_t entry)
{
    frame->words[14] = entry & ~1u;
    frame->words[15] = 0x1f | (entry & 1) << 5;
}

#define SET_TIMER "mcr p15, 0, %0, c14, c3, 0; mcr p15, 0, %1, c14, c3, 1"
#define SET_VECTORS "mcr p15, 0, %0, c12, c0, 0"
#endif

#define GIC 0x08000000
#define GIC_CPU 0x08010000
#define TIMER_IRQ 27

static inline void put_char(char character)
{
    REGISTER(uint32_t, 0x09000000) = (uint32_t)character;
}

static inline void arm_timer(unsigned jitter)
{
    uint32_t number = REGISTER(uint32_t, GIC_CPU + 0xc);
    __asm__ volatile(SET_TIMER ::"r"((uintptr_t)(30 + 3 * jitter)), "r"((uintptr_t)1));
    REGISTER(uint32_t, GIC_CPU + 0x10) = number;
}

static inline void start_board(void)
{
    REGISTER(uint32_t, 0x09000030) = 0x301;
    REGISTER(uint32_t, GIC) = 1;
    REGISTER(uint32_t, GIC + 0x100) = 1 << TIMER_IRQ;
    REGISTER(uint32_t, GIC_CPU + 4) = 0xff;
    REGISTER(uint32_t, GIC_CPU) = 1;
    __asm__ volatile(SET_VECTORS ::"r"(vectors));
}

#endif
