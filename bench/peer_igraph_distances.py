"""Times igraph's matrix of distances on a loaded graph, then prints the seconds and each distance."""
import sys
import time

import igraph

path, sources, targets = sys.argv[1:]
with open(path) as lines:
    rows = [tuple(map(int, line.split())) for line in lines]
graph = igraph.Graph(edges=[row[:2] for row in rows], edge_attrs={"weight": [float(row[2]) for row in rows]})
sources, targets = (list(map(int, ids.split(","))) for ids in (sources, targets))

began = time.perf_counter()
matrix = graph.distances(sources, targets, weights="weight")
print(time.perf_counter() - began)
print("\n".join(str(distance) for row in matrix for distance in row))
