/* The CPU. */
#define PGSIZE 4096
#define MAXVA (1UL << 38)
#define PTE_V 0x01UL
#define PTE_R 0x02UL
#define PTE_U 0x10UL
#define PTE_ANY_ACCESS 0xcfUL
#define PTE2PA(entry) ((entry) >> 10 << 12)
#define MSTATUS_MPP_MASK (3UL << 11)
#define INTERRUPTS_ON 2

#define READ_CSR(name)                                  \
    ({                                                  \
        uint64 value_;                                  \
        asm volatile("csrr %0, " #name : "=r"(value_)); \
        value_;                                         \
    })
#define WRITE_CSR(name, value) \
    asm volatile("csrw " #name ", %0" : : "r"((uint64)(value)) : "memory")
#define r_mstatus() READ_CSR(mstatus)
#define r_tp()                                 \
    ({                                         \
        uint64 id_;                            \
        asm volatile("mv %0, tp" : "=r"(id_)); \
        id_;                                   \
    })
#define r_time() READ_CSR(time)
#define intr_get() (READ_CSR(sstatus) & INTERRUPTS_ON)
#define intr_on() ({ asm volatile("csrsi sstatus, 2" : : : "memory"); })
#define intr_off() ({ asm volatile("csrci sstatus, 2" : : : "memory"); })
