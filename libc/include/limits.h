/* The ranges of the basic types, and the kernel's limits. */
#ifndef _LIMITS_H
#define _LIMITS_H

#define CHAR_BIT 8
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX (~0U)
#define LONG_MAX __LONG_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX (~0UL)

#define NAME_MAX 255
#define PATH_MAX 4096

#endif
