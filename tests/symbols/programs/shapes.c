/* A function of each shape that troubles an unwinder. Each has one caller, so that any stack can be
 * told right or wrong by its names. It needs no library, and ENTRY names its way in. */
#if defined(__clang__)
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static volatile unsigned sink, one = 1;

/* After a call, this keeps it from becoming a tail call. */
#define STAY() (sink = 0)

APART static unsigned tiny_leaf(unsigned value)
{
    return value + one;
}

/* So many live values that a leaf must save registers. */
APART static unsigned busy_leaf(void)
{
    unsigned a = one, b = one, c = one, d = one, e = one, f = one, g = one, h = one, i = one;
    unsigned j = one, k = one;
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h, sink = i;
    return j * k;
}

APART static void buffer_leaf(void)
{
    volatile unsigned buffer[70];
    buffer[one] = 1;
    sink = buffer[one];
}

APART static void leaves(void)
{
    sink = tiny_leaf(one) + busy_leaf();
    buffer_leaf();
    STAY();
}

APART static void after_tail_call(unsigned value)
{
    sink = value;
}

APART static unsigned before_tail_call(void)
{
    return one;
}

APART static void tail_caller(void)
{
    after_tail_call(before_tail_call());
}

APART static unsigned slow_path(void)
{
    return one;
}

/* Compilers set up its frame only on the slow path. */
APART static unsigned early_exit(unsigned is_quick)
{
    if (is_quick)
        return 1;
    return slow_path() + one;
}

APART static void odd(unsigned depth);

APART static void even(unsigned depth)
{
    if (depth)
        odd(depth - 1);
    STAY();
}

APART static void odd(unsigned depth)
{
    even(depth - 1);
    STAY();
}

APART static void fill(volatile char *bytes)
{
    bytes[0] = 1;
}

APART static void growing_frame(void)
{
    fill(__builtin_alloca(one * 40));
    STAY();
}

APART static void pointed_at(void)
{
    sink = 2;
}

APART static void through_pointer(void)
{
    static void (*volatile const pointer)(void) = pointed_at;
    pointer();
    STAY();
}

APART static unsigned take(unsigned value)
{
    return value + one;
}

APART static void variadic(unsigned count, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    sink = take(__builtin_va_arg(arguments, unsigned));
    __builtin_va_end(arguments);
    STAY();
}

void ENTRY(void);

void ENTRY(void)
{
    leaves();
    tail_caller();
    sink = early_exit(one) + early_exit(!one);
    even(one * 2);
    growing_frame();
    through_pointer();
    variadic(one, one);
    STAY();
}
