// Package algo is the built-in algorithms, one to a file. They use only what any program may use.
//
// PageRank, BFS, SSSP, WCC, CDLP and LCC give the results that LDBC Graphalytics defines.
// A self-loop counts once in PageRank, HITS and Degree, and the others ignore it.
package algo
