/* Private copies of the helpers that a compiler calls whatever the source says. */
#include "internal.h"

#if defined(SONDE_ONE_FILE) && defined(__thumb__) && !defined(__thumb2__)
#define SONDE_IS_THUMB1 1
#else
#define SONDE_IS_THUMB1 0
#endif

#if defined(SONDE_ONE_FILE) &&                    \
    (!defined(__OPTIMIZE__) || SONDE_IS_THUMB1 || \
     (defined(__riscv) && __riscv_xlen == 32 && defined(__OPTIMIZE_SIZE__)))

static void *sonde_memcpy(void *to, const void *from, size_t size) __asm__("memcpy");
static void *sonde_memset(void *to, int value, size_t size) __asm__("memset");

__attribute__((used)) static void *sonde_memcpy(void *to, const void *from, size_t size)
{
    sonde_copy(to, from, size);
    return to;
}

__attribute__((used)) static void *sonde_memset(void *to, int value, size_t size)
{
    while (size--)
        ((volatile uint8_t *)to)[size] = (uint8_t)value;
    return to;
}

#endif

/* Cortex-M0 cannot divide, nor multiply in 64 bits. No hook needs to, once it is optimised. */
#if SONDE_IS_THUMB1 && (SONDE_SYSCALLS || SONDE_READER || SONDE_PROVIDERS || !defined(__OPTIMIZE__))

/* GCC makes a helper global once it has called it, so these must yield to the kernel's own. */
#ifdef __clang__
#define SONDE_HELPER __attribute__((used)) static
#else
#define SONDE_HELPER __attribute__((weak))
#endif

SONDE_HELPER uint64_t sonde_multiply(uint64_t one, uint64_t other) __asm__("__aeabi_lmul");
SONDE_HELPER uint64_t sonde_divide(uint32_t dividend, uint32_t divisor) __asm__("__aeabi_uidivmod");
SONDE_HELPER uint32_t sonde_divide_only(uint32_t dividend,
                                        uint32_t divisor) __asm__("__aeabi_uidiv");
SONDE_HELPER uint32_t sonde_divide_signed(int32_t dividend,
                                          int32_t divisor) __asm__("__aeabi_idiv");

SONDE_HELPER uint64_t sonde_multiply(uint64_t one, uint64_t other)
{
    uint32_t top = (uint32_t)one * (uint32_t)(other >> 32);
    return sonde_wide_product(one, (uint32_t)other) + ((uint64_t)top << 32);
}

/* The remainder is the high half. */
SONDE_HELPER uint64_t sonde_divide(uint32_t dividend, uint32_t divisor)
{
    uint32_t quotient = (uint32_t)sonde_quotient(dividend, divisor);
    return (uint64_t)(dividend - quotient * divisor) << 32 | quotient;
}

SONDE_HELPER uint32_t sonde_divide_only(uint32_t dividend, uint32_t divisor)
{
    return (uint32_t)sonde_quotient(dividend, divisor);
}

SONDE_HELPER uint32_t sonde_divide_signed(int32_t dividend, int32_t divisor)
{
    uint32_t quotient = sonde_divide_only(dividend < 0 ? -(uint32_t)dividend : (uint32_t)dividend,
                                          divisor < 0 ? -(uint32_t)divisor : (uint32_t)divisor);
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}

/* GCC calls these for a switch. The return address is that of a table of half-word distances. */
#if defined(__OPTIMIZE_SIZE__) && !defined(__clang__)
#define SONDE_CASE_HELPER(name, scale, load)                                           \
    ".thumb_func\n__gnu_thumb1_case_" name ": push {r0, r1}; mov r1, lr; subs r1, #1;" \
    "lsls r0, r0, #" scale ";" load " r1, [r1, r0]; lsls r1, r1, #1; add lr, r1;"      \
    "pop {r0, r1}; bx lr\n"
__asm__(".pushsection .text; .syntax unified; .balign 2\n" SONDE_CASE_HELPER("uqi", "0", "ldrb")
            SONDE_CASE_HELPER("sqi", "0", "ldrsb") SONDE_CASE_HELPER("uhi", "1", "ldrh")
                SONDE_CASE_HELPER("shi", "1", "ldrsh") ".popsection");
#endif

#endif
