/* The demo's parts: a pipeline that draws pictures, blurs them, and packs them into files. */
#ifndef DEMO_DEMO_H
#define DEMO_DEMO_H

#include <stddef.h>
#include <stdint.h>

/* Keeps a function out of its callers, so that it is a frame of its own in the profile. */
#define STEP __attribute__((noinline))

enum {
    WIDTH = 320,
    HEIGHT = 200,
    SHADES = 256
};

struct picture {
    uint8_t pixels[HEIGHT][WIDTH];
};

void render_fractal(struct picture *picture, int zoom);
void blur(const struct picture *sharp, struct picture *blurred);
void equalize(struct picture *picture);

/* `packed` has room for twice the picture. Returns the size used. */
size_t compress(const struct picture *picture, uint8_t *packed);
uint32_t checksum(const uint8_t *bytes, size_t size);

#endif
