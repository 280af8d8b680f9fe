"""Times one igraph call, then prints the seconds and a value for each vertex."""
import sys
import time

import igraph

algorithm, path, vertices = sys.argv[1:]
graph = igraph.Graph.Read_Edgelist(path, directed=algorithm == "scc")
graph.add_vertices(int(vertices) - graph.vcount())

began = time.perf_counter()
values = graph.connected_components("strong") if algorithm == "scc" else graph.coreness()
seconds = time.perf_counter() - began

if algorithm == "scc":
    least = {}
    values = [least.setdefault(component, v) for v, component in enumerate(values.membership)]
print(seconds)
print("\n".join(map(str, values)))
