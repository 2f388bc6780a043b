/* The call tree, from the outermost callers down or from the innermost functions up. */
#ifndef SONDE_ANALYSIS_TREE_H
#define SONDE_ANALYSIS_TREE_H

#include "analysis/totals.h"

struct sonde_tree_node {
    const struct sonde_function *function;
    uint32_t depth; /* 0 for a root */
    bool is_last;   /* of the siblings that are visited */
    uint64_t total;
    uint64_t self; /* what has no child: its own work, or in an inverted tree, no caller */
};

struct sonde_tree_walk {
    bool is_inverted;  /* a node's children are its callers */
    const char *root;  /* a pattern for the functions to start from, or NULL */
    uint64_t smallest; /* nodes with a smaller total are left out */
    /* Called for a node and then for its children, the largest first. False ends the walk. */
    bool (*visit)(void *context, const struct sonde_tree_node *node);
    void *context;
};

/* Only the nodes that are visited are ever built. */
void sonde_walk_tree(struct sonde_profile *profile, const struct sonde_totals *totals,
                     const struct sonde_tree_walk *walk);

#endif
