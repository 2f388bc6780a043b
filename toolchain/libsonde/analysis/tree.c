/* Merges stacks by function, one level at a time. */
#include "base/map.h"

#include "analysis/paths.h"

/* One stack's part in a node. */
struct member {
    uint32_t stack, function;
    uint64_t amount;
};

/* A node that awaits its visit. Its members are a range, and its siblings' end at `family_end`. */
struct branch {
    struct sonde_tree_node node;
    size_t start, end, family_end;
};

/* A stack's place among its callees, for the walk downwards. */
struct links {
    uint64_t total;
    uint32_t first_callee, next_sibling;
};

struct tree {
    struct sonde_profile *profile;
    const struct sonde_tree_walk *walk;
    struct links *links; /* by stack id */
    SONDE_ARRAY(struct member) members;
    SONDE_ARRAY(struct branch) branches;
};

static void add_member(struct tree *tree, uint32_t stack, uint64_t amount)
{
    uint32_t function = sonde_innermost_function(tree->profile, stack)->index;
    SONDE_APPEND(tree->members, (struct member){stack, function, amount});
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    return SONDE_COMPARE(a->function, b->function);
}

/* The branch to be visited first comes last. */
static int compare_branches(const void *first, const void *second)
{
    const struct sonde_tree_node *a = first, *b = second;
    if (a->total != b->total)
        return SONDE_COMPARE(a->total, b->total);
    int order = strcmp(b->function->label, a->function->label);
    return order ? order : SONDE_COMPARE(b->function->index, a->function->index);
}

/* Makes a branch for each function among the members from `start` on. Returns their sum. */
static uint64_t branch_out(struct tree *tree, size_t start, uint32_t depth)
{
    size_t end = tree->members.count, first_branch = tree->branches.count;
    if (start == end)
        return 0;
    struct member *members = tree->members.items;
    qsort(members + start, end - start, sizeof *members, compare_members);

    uint64_t sum = 0;
    for (size_t i = start; i < end;) {
        uint32_t function = members[i].function;
        struct branch branch = {
            {sonde_profile_function(tree->profile, function), depth, false, 0, 0}, i, i, end};
        for (; i < end && members[i].function == function; branch.end = ++i)
            branch.node.total += members[i].amount;
        sum += branch.node.total;
        if (branch.node.total >= tree->walk->smallest)
            SONDE_APPEND(tree->branches, branch);
    }
    if (tree->branches.count > first_branch) {
        qsort(tree->branches.items + first_branch, tree->branches.count - first_branch,
              sizeof(struct branch), compare_branches);
        tree->branches.items[first_branch].node.is_last = true;
    }
    return sum;
}

static void add_callees(struct tree *tree, uint32_t stack)
{
    for (uint32_t id = tree->links[stack].first_callee; id; id = tree->links[id].next_sibling)
        add_member(tree, id, tree->links[id].total);
}

static void add_children(struct tree *tree, struct member member)
{
    if (!tree->walk->is_inverted) {
        add_callees(tree, member.stack);
        return;
    }
    uint32_t caller = sonde_profile_stack(tree->profile, member.stack).caller;
    if (caller != 0)
        add_member(tree, caller, member.amount);
}

static void link_callees(struct tree *tree, const struct sonde_totals *totals)
{
    uint32_t count = (uint32_t)SONDE_MAX(sonde_profile_stack_count(tree->profile), 1);
    struct links *links = tree->links = sonde_allocate(count, sizeof *links);
    for (size_t i = 0; i < totals->count; i++)
        links[totals->items[i].stack].total += totals->items[i].amount;
    for (uint32_t id = count - 1; id > 0; id--) {
        if (links[id].total == 0)
            continue;
        struct links *caller = &links[sonde_profile_stack(tree->profile, id).caller];
        caller->total += links[id].total;
        links[id].next_sibling = caller->first_callee;
        caller->first_callee = id;
    }
}

static bool is_root(const struct tree *tree, uint32_t stack)
{
    return !tree->walk->root ||
           sonde_function_matches(tree->walk->root, sonde_innermost_function(tree->profile, stack));
}

static void add_outermost_roots(struct tree *tree)
{
    add_callees(tree, 0);
    size_t kept = 0;
    for (size_t i = 0; i < tree->members.count; i++) {
        struct member member = tree->members.items[i];
        if (is_root(tree, member.stack))
            tree->members.items[kept++] = member;
        else
            add_callees(tree, member.stack);
    }
    tree->members.count = kept;
}

static void add_innermost_roots(struct tree *tree, const struct sonde_totals *totals)
{
    for (size_t i = 0; i < totals->count; i++) {
        uint32_t stack = totals->items[i].stack;
        while (stack != 0 && !is_root(tree, stack))
            stack = sonde_profile_stack(tree->profile, stack).caller;
        if (stack != 0)
            add_member(tree, stack, totals->items[i].amount);
    }
}

void sonde_walk_tree(struct sonde_profile *profile, const struct sonde_totals *totals,
                     const struct sonde_tree_walk *walk)
{
    struct tree tree = {.profile = profile, .walk = walk};
    if (walk->is_inverted) {
        add_innermost_roots(&tree, totals);
    } else {
        link_callees(&tree, totals);
        add_outermost_roots(&tree);
    }
    branch_out(&tree, 0, 0);

    while (tree.branches.count > 0) {
        struct branch branch = tree.branches.items[--tree.branches.count];
        tree.members.count = branch.family_end;
        for (size_t i = branch.start; i < branch.end; i++)
            add_children(&tree, tree.members.items[i]);
        branch.node.self =
            branch.node.total - branch_out(&tree, branch.family_end, branch.node.depth + 1);
        if (!walk->visit(walk->context, &branch.node))
            break;
    }
    free(tree.links);
    free(tree.members.items);
    free(tree.branches.items);
}
