// The compiler makes two copies of this destructor, under one name.
static volatile long sink;

struct Shape {
    virtual ~Shape() = default;
};

struct Mesh : Shape {
    long corners;
    explicit Mesh(long count) : corners(count)
    {
    }
    ~Mesh() override
    {
        for (long i = 0; i < corners; i++)
            sink += i;
    }
};

__attribute__((noipa)) static void release(Shape *shape, bool frees)
{
    if (frees)
        delete shape;
    else
        shape->~Shape();
}

static inline __attribute__((always_inline)) void stir(long turns)
{
    for (long i = 0; i < turns; i++)
        sink = sink * 3 + 1;
}

extern "C" __attribute__((noipa)) void assemble(long turns)
{
    stir(turns);
#include "copies_body.h"
}

int main()
{
    release(new Mesh(1000000), true);
    release(new Mesh(200000), false);
    assemble(200000);
}
