#include "read/readers.h"
enum sonde_reading sonde_read_dump(struct sonde_profile *profile, const char *text, size_t size,
                                   struct sonde_error *error)
{
    (void)profile, (void)text, (void)size, (void)error;
    return SONDE_NOT_THIS_FORMAT;
}
