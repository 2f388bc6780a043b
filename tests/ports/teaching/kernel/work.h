/* Work of a known length. One percent is a million instructions. */
#define SPEND(percent)                                                                 \
    asm volatile("li t0, %0\n1: .rept 38\n nop\n .endr\n addi t0, t0, -1; bnez t0, 1b" \
                 :                                                                     \
                 : "i"((percent)*25000)                                                \
                 : "t0")
