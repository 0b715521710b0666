"""A path-compressed, generalised suffix tree over the terms of each sentence, with removal.

A suffix starts at any word but a stop word. It ends at punctuation or after `longest` words, less any
stop words at its end. A node is a phrase at which suffixes end or part ways, and counts the snippets
that have it. Nodes hold their own words, so none depends on a snippet that may leave.
"""

from typing import NamedTuple

import numpy as np

from streamclust.core.config import MAX_PHRASE_WORDS
from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.maps import Map, claim, crowded, drop, expect, get, new_map, pair, put
from streamclust.core.kernels.native import prefetch, run_of
from streamclust.core.kernels.tables import (
    NONE,
    Array,
    Table,
    following,
    give,
    lacks,
    link,
    new_table,
    record,
    take,
    unlink,
)
from streamclust.core.text.corpus import KIND
from streamclust.core.text.scanner import BREAK, STOP

ROOT = 1
DEAD = -1

_NODE = record(
    parent="i4",
    depth="i4",  # words in its phrase, or DEAD between `remove` and `recycle`
    snippets="i4",
    base="i4",  # for the tree's user
    visit="i8",
    first="i4",  # of its ring of children; in a DEAD node, the child that took its place
    next="i4",
    previous="i4",
    endings="i4",  # the first of its ring of suffixes
    terms=("i4", MAX_PHRASE_WORDS),
)
_SUFFIX = record(node="i4", slot="i4", next="i4", previous="i4")
_SNIPPET = record(first="i4", suffixes="i4", visit="i8")
_CONTROL = record(longest="i8", visit="i8")


class SuffixTree(NamedTuple):
    nodes: Table
    edges: Map
    """From (node, first term of the edge) to the child."""
    suffixes: Table
    snippets: Table
    """By slot."""
    touched: Table
    """The nodes of the snippet last inserted, removed or looked up; each once."""
    control: Array


def new_suffix_tree(longest: int) -> SuffixTree:
    control = np.array([(longest, 0)], _CONTROL)
    tables = new_table(_SUFFIX, 4096), new_table(_SNIPPET), new_table(np.int32, 1024)
    return SuffixTree(new_table(_NODE, 4096), new_map(8192), *tables, control)


@kernel
def lacks_nodes(tree: SuffixTree, slot: int, words: int) -> bool:
    return (
        lacks(tree.nodes, 2 * words)
        | crowded(tree.edges, 2 * words)
        | lacks(tree.suffixes, 2 * words + 1)
        | lacks(tree.snippets, slot)
        | lacks(tree.touched, words * MAX_PHRASE_WORDS)
    )


@kernel
def _new_visit(tree: SuffixTree) -> int:
    tree.control[0].visit += 1
    return tree.control[0].visit


@kernel
def _new_node(tree: SuffixTree, parent: int, words: Array, depth: int) -> int:
    nodes, node = tree.nodes.rows, take(tree.nodes, 1)
    nodes[node].parent, nodes[node].depth = parent, depth
    for i in range(depth):
        nodes[node].terms[i] = words[i].term
    nodes[parent].first = link(nodes, nodes[parent].first, node)
    return node


@kernel
def _reattach(tree: SuffixTree, node: int, parent: int) -> None:
    nodes = tree.nodes.rows
    old = nodes[nodes[node].parent]
    old.first = unlink(nodes, old.first, node)
    nodes[node].parent, nodes[parent].first = parent, link(nodes, nodes[parent].first, node)
    put(tree.edges, pair(parent, nodes[node].terms[nodes[parent].depth]), node)


@kernel
def _descend(tree: SuffixTree, words: Array) -> int:
    """The node of a phrase, made if need be by adding a leaf or splitting an edge."""
    nodes, node = tree.nodes.rows, ROOT
    while nodes[node].depth < len(words):
        depth = nodes[node].depth
        edge = tree.edges.rows[claim(tree.edges, pair(node, words[depth].term))]
        child = edge.value
        if child == NONE:
            edge.value = _new_node(tree, node, words, len(words))
            return edge.value
        while depth < min(nodes[child].depth, len(words)) and nodes[child].terms[depth] == words[depth].term:
            depth += 1
        if depth < nodes[child].depth:
            fork = edge.value = _new_node(tree, node, words, depth)
            nodes[fork].snippets = nodes[child].snippets
            _reattach(tree, child, fork)
            child = fork
        node = child
    return node


@kernel
def nodes_of(tree: SuffixTree, slot: int) -> int:
    """List in `touched` the nodes whose phrases a snippet has; return how many."""
    nodes, snippet, visit, count = tree.nodes.rows, tree.snippets.rows[slot], _new_visit(tree), 0
    for suffix in tree.suffixes.rows[snippet.first : snippet.first + snippet.suffixes]:
        node = suffix.node
        while node != ROOT and nodes[node].visit != visit:
            nodes[node].visit, tree.touched.rows[count] = visit, node
            node, count = nodes[node].parent, count + 1
    return count


@kernel
def _expect_paths(tree: SuffixTree, words: Array) -> None:
    """Start to fetch the first node of each suffix, and the edge from it."""
    for word in words:
        expect(tree.edges.rows, pair(ROOT, word.term))
    for i in range(len(words) - 1):
        node = get(tree.edges, pair(ROOT, words[i].term))
        prefetch(tree.nodes.rows, node)
        prefetch(tree.nodes.rows, node + 1)
        expect(tree.edges.rows, pair(node, words[i + 1].term))


@kernel
def insert(tree: SuffixTree, slot: int, words: Array) -> int:
    """Add a snippet's suffixes; list its nodes as `nodes_of` does. O(words * longest)."""
    snippet, suffixes, nodes = tree.snippets.rows[slot], tree.suffixes.rows, tree.nodes.rows
    snippet.suffixes = 0
    for word in words:
        snippet.suffixes += word.flags & KIND != STOP
    _expect_paths(tree, words)
    suffix = snippet.first = take(tree.suffixes, snippet.suffixes)
    for start in range(len(words)):
        if words[start].flags & KIND == STOP:
            continue
        end = start + 1
        for i in range(start + 1, min(start + tree.control[0].longest, len(words))):
            if words[i].flags & BREAK:
                break
            if words[i].flags & KIND != STOP:
                end = i + 1
        node = _descend(tree, run_of(words, start, end - start))
        suffixes[suffix].node, suffixes[suffix].slot = node, slot
        nodes[node].endings = link(suffixes, nodes[node].endings, suffix)
        suffix += 1
    touched = nodes_of(tree, slot)
    for node in tree.touched.rows[:touched]:
        nodes[node].snippets += 1
    return touched


@kernel
def remove(tree: SuffixTree, slot: int) -> int:
    """Take a snippet out; list its nodes likewise. Those no longer needed are DEAD until `recycle`."""
    snippet, nodes, touched = tree.snippets.rows[slot], tree.nodes.rows, nodes_of(tree, slot)
    for node in tree.touched.rows[:touched]:
        nodes[node].snippets -= 1
    for suffix in range(snippet.first, snippet.first + snippet.suffixes):
        node = tree.suffixes.rows[suffix].node
        nodes[node].endings = unlink(tree.suffixes.rows, nodes[node].endings, suffix)
        while node != ROOT and nodes[node].endings == NONE:
            parent, child = nodes[node].parent, nodes[node].first
            if child == NONE:
                drop(tree.edges, pair(parent, nodes[node].terms[nodes[parent].depth]))
            elif nodes[child].next == child:
                drop(tree.edges, pair(node, nodes[child].terms[nodes[node].depth]))
                _reattach(tree, child, parent)
            else:
                break
            nodes[parent].first = unlink(nodes, nodes[parent].first, node)
            nodes[node].depth, nodes[node].first, node = DEAD, child, parent
    give(tree.suffixes, snippet.first, snippet.suffixes)
    return touched


@kernel
def recycle(tree: SuffixTree, touched: int) -> None:
    for node in tree.touched.rows[:touched]:
        if tree.nodes.rows[node].depth == DEAD:
            give(tree.nodes, node, 1)


@subroutine
def gather(tree: SuffixTree, top: int, slots: Array, count: int) -> int:
    """Append the snippets that have a node's phrase to slots[:count], each once; return the new count."""
    nodes, suffixes, node = tree.nodes.rows, tree.suffixes.rows, top
    visit = tree.control[0].visit if count else _new_visit(tree)
    while True:
        suffix = nodes[node].endings
        while suffix != NONE:
            snippet = tree.snippets.rows[suffixes[suffix].slot]
            if snippet.visit != visit:
                snippet.visit, slots[count], count = visit, suffixes[suffix].slot, count + 1
            suffix = following(suffixes, nodes[node].endings, suffix)
        if nodes[node].first != NONE:
            node = nodes[node].first
            continue
        while node != top and nodes[node].next == nodes[nodes[node].parent].first:
            node = nodes[node].parent
        if node == top:
            return count
        node = nodes[node].next
