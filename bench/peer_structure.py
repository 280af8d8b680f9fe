"""Times one call of igraph or NetworKit, then prints the seconds and the result.

That is a community for each vertex, or the weight of a least spanning forest.
"""
import random
import sys
import time

peer, job, path, vertices, threads = sys.argv[1:]
vertices = int(vertices)


def igraph_call():
    import igraph
    random.seed(1)
    if job == "forest":
        graph = igraph.Graph.Read_Ncol(path, names=False, weights=True, directed=False)
        weights = graph.es["weight"]
        return lambda: graph.spanning_tree(weights, return_tree=False), lambda taken: [sum(weights[e] for e in taken)]
    graph = igraph.Graph.Read_Edgelist(path, directed=False).simplify()
    graph.add_vertices(vertices - graph.vcount())
    return lambda: graph.community_leiden("modularity"), lambda found: found.membership


def networkit_call():
    import networkit
    networkit.setNumberOfThreads(int(threads))
    graph = networkit.graphio.EdgeListReader(" ", 0, directed=False).read(path)
    if job == "forest":
        return networkit.graph.KruskalMSF(graph).run, lambda done: [done.getTotalWeight()]
    graph.addNodes(vertices - graph.numberOfNodes())
    graph.removeSelfLoops()
    return networkit.community.ParallelLeiden(graph).run, lambda done: done.getPartition().getVector()


call, result_of = igraph_call() if peer == "igraph" else networkit_call()
began = time.perf_counter()
done = call()
print(time.perf_counter() - began)
print("\n".join(map(str, result_of(done))))
