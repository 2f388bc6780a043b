/* What the kernel tells a program as it starts. */
#ifndef _SYS_AUXV_H
#define _SYS_AUXV_H

/* 0, with errno set to ENOENT, if there is no entry of that type. */
unsigned long getauxval(unsigned long type);

#endif
