/* Draws and filters the demo's pictures. */
#include "demo.h"
#include <stdlib.h>
#include <string.h>

/* Coordinates are fixed-point numbers. */
enum {
    FRACTION_BITS = 24,
    ONE = 1 << FRACTION_BITS,
    MAX_ITERATIONS = 20,
    SMALLEST_TILE = 50
};

struct view {
    struct picture *picture;
    int64_t left, top, pixel_size;
};

STEP static int escape_time(int64_t real, int64_t imaginary)
{
    int64_t x = 0, y = 0;
    int iterations = 0;
    while (iterations < MAX_ITERATIONS && x * x + y * y < (int64_t)4 * ONE * ONE) {
        int64_t next_x = ((x * x - y * y) >> FRACTION_BITS) + real;
        y = (2 * x * y >> FRACTION_BITS) + imaginary;
        x = next_x;
        iterations++;
    }
    return iterations;
}

STEP static void shade_rows(const struct view *view, int first, int count)
{
    for (int row = first; row < first + count; row++)
        for (int column = 0; column < WIDTH; column++)
            view->picture->pixels[row][column] = (uint8_t)escape_time(
                view->left + column * view->pixel_size, view->top + row * view->pixel_size);
}

STEP static void render_tile(const struct view *view, int first, int count)
{
    if (count <= SMALLEST_TILE) {
        shade_rows(view, first, count);
        return;
    }
    render_tile(view, first, count / 2);
    render_tile(view, first + count / 2, count - count / 2);
}

void render_fractal(struct picture *picture, int zoom)
{
    int64_t pixel_size = 16 * ONE / WIDTH / (4 + zoom);
    struct view view = {picture, -3 * ONE / 4 - WIDTH / 2 * pixel_size,
                        ONE / 3 - HEIGHT / 2 * pixel_size, pixel_size};
    render_tile(&view, 0, HEIGHT);
}

STEP static uint8_t average_around(const struct picture *picture, int row, int column)
{
    int sum = 0;
    for (int y = row - 1; y <= row + 1; y++)
        for (int x = column - 1; x <= column + 1; x++)
            sum += picture->pixels[y][x];
    return (uint8_t)(sum / 9);
}

void blur(const struct picture *sharp, struct picture *blurred)
{
    *blurred = *sharp;
    for (int row = 1; row < HEIGHT - 1; row++)
        for (int column = 1; column < WIDTH - 1; column++)
            blurred->pixels[row][column] = average_around(sharp, row, column);
}

static int compare_shades(const void *left, const void *right)
{
    return *(const uint8_t *)left - *(const uint8_t *)right;
}

STEP static int median_shade(const uint8_t *row)
{
    uint8_t *sorted = malloc(WIDTH);
    if (!sorted)
        return 0;
    qsort(memcpy(sorted, row, WIDTH), WIDTH, 1, compare_shades);
    int median = sorted[WIDTH / 2];
    free(sorted);
    return median;
}

/* Stretches the shades, so that a typical one is a middle grey. */
void equalize(struct picture *picture)
{
    enum {
        ROWS_SAMPLED = 20
    };
    int typical = 1;
    for (int row = 0; row < ROWS_SAMPLED; row++)
        typical += median_shade(picture->pixels[row * HEIGHT / ROWS_SAMPLED]);
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            int shade = picture->pixels[row][column] * ROWS_SAMPLED * (SHADES / 2) / typical;
            picture->pixels[row][column] = (uint8_t)(shade < SHADES ? shade : SHADES - 1);
        }
    }
}
