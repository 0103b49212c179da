"""The graph predicates, beside NetworkX on random graphs."""

import json
import random
from itertools import pairwise

import networkx as nx
import pytest

# The last is large enough for cycle_breakers to take its quick method.
SIZES = [(4, 6), (8, 10), (15, 30), (30, 45), (60, 200), (1500, 7000)]


@pytest.fixture
def graphs(plkb, tmp_path):
    """Each graph, with a function that gives the rows of a goal in which EDGE is its predicate's name."""

    def make(acyclic=False):
        for seed, (nodes, edges) in enumerate(SIZES):
            rng = random.Random(seed)
            graph = nx.DiGraph()
            for _ in range(edges):
                a, b = rng.randrange(nodes), rng.randrange(nodes)
                if not acyclic or a < b:
                    graph.add_edge(a, b, weight=rng.randint(0, 9))
            lines = [f"e{seed}({a}, {b}, {cost}).\n" for a, b, cost in graph.edges(data="weight")]
            (tmp_path / f"g{seed}.pl").write_text("".join(lines) + f"e{seed}(A, B) :- e{seed}(A, B, _).\n")
            plkb("load", f"g{seed}.pl")

            def rows(goal, name=f"e{seed}"):
                found = plkb("query", goal.replace("EDGE", name), "--format", "jsonl", "--timeout", "60s")
                return [json.loads(line) for line in found.splitlines()]

            yield graph, rows

    return make


def cheapest_cycle(graph, node, weight):
    back = nx.shortest_path_length(graph, target=node, weight=weight)
    return min(back[after] + (graph[node][after][weight] if weight else 1) for after in graph[node] if after in back)


def on_cycles(graph):
    parts = nx.strongly_connected_components(graph)
    return sorted(sorted(part) for part in parts if len(part) > 1 or graph.has_edge(*[*part] * 2))


def test_shortest_paths(graphs):
    for graph, rows in graphs():
        start = next(iter(graph))
        for arity, weight in [(2, None), (3, "weight")]:
            expected = nx.shortest_path_length(graph, source=start, weight=weight)
            del expected[start]
            if any(start in part for part in on_cycles(graph)):
                expected[start] = cheapest_cycle(graph, start, weight)
            found = rows(f"shortest_path(EDGE/{arity}, {start}, To, Cost, Nodes)")
            assert [(row["To"], row["Cost"]) for row in found] == sorted(expected.items())
            for row in found:
                assert (row["Nodes"][0], row["Nodes"][-1]) == (start, row["To"])
                assert (
                    sum(graph[a][b][weight] if weight else graph.has_edge(a, b) for a, b in pairwise(row["Nodes"]))
                    == row["Cost"]
                )


def test_cycles_and_components(graphs):
    for graph, rows in graphs():
        parts = on_cycles(graph)
        assert [row["Nodes"] for row in rows("strong_component(EDGE/2, Nodes)")] == parts
        for arity, weight in [(2, None), (3, "weight")]:
            found = rows(f"limit(60, shortest_cycle(EDGE/{arity}, Node, Nodes))")
            assert [row["Node"] for row in found] == sorted(node for part in parts for node in part)[:60]
            for row in found:
                assert row["Nodes"][0] == row["Nodes"][-1] == row["Node"]
                cost = sum(graph[a][b].get(weight, 1) for a, b in pairwise(row["Nodes"]))
                assert cost == cheapest_cycle(graph, row["Node"], weight)


def test_cycle_breakers_leave_no_cycle_and_none_is_needless(graphs):
    for graph, rows in graphs():
        cut = [(row["A"], row["B"]) for row in rows("cycle_breakers(EDGE/2, _Pairs), member(A-B, _Pairs)")]
        assert all(graph.has_edge(a, b) for a, b in cut)
        graph.remove_edges_from(cut)
        assert nx.is_directed_acyclic_graph(graph)
        assert all(nx.has_path(graph, b, a) for a, b in cut[:200])


def test_cycle_breakers_are_the_fewest_on_small_dense_graphs(plkb):
    nodes = range(12)
    for seed in range(8):
        rng = random.Random(seed)
        edges = {(a, b) for a in nodes for b in nodes if a != b and rng.random() < 0.3}
        # For each set of nodes, the fewest backward edges in any order of them.
        fewest = [0]
        for placed in range(1, 1 << len(nodes)):
            last = [node for node in nodes if placed >> node & 1]
            fewest.append(min(fewest[placed ^ 1 << a] + sum((a, b) in edges for b in last) for a in last))
        plkb("assert", " ".join(f"d{seed}({a}, {b})." for a, b in edges))
        assert int(plkb("query", f"cycle_breakers(d{seed}/2, _Cut), length(_Cut, N)")) == fewest[-1], seed


def test_stages(graphs):
    for graph, rows in graphs(acyclic=True):
        stages = nx.topological_generations(graph.reverse())
        expected = sorted((node, number) for number, stage in enumerate(stages) for node in stage)
        assert [(row["Node"], row["N"]) for row in rows("topological_stage(EDGE/2, Node, N)")] == expected
