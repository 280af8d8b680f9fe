package input

import "testing"

func TestMatrixMarket(t *testing.T) {
	try(t, []example{
		{"real g", "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 2 .5\n\n2 1 -1e2\n", "1 2 3 1>2=0.5 2>1=-100", Options{}},
		{"too few g", "%%MatrixMarket matrix coordinate pattern general\n3 3 5\n1 2\n", "!g:2: 5 entries.*has 1", Options{}},
		{"too many g", "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n2 3\n", "!g:2: .*more", Options{}},
		{"out of range g", "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n0 2\n", "!g:3: .*1 to 3", Options{}},
		{"not square g", "%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 2\n", "!--bipartite", Options{}},
		{"bipartite g", "%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 2\n", "source:1 target:1 target:2 source:1>target:2", Options{Bipartite: true}},
		{"complex g", "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 2 3\n", "!--no-weights", Options{}},
		{"complex pattern g", "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 2 3\n", "1 1>1", Options{NoWeights: true}},
		{"dense g", "%%MatrixMarket matrix array real general\n1 1\n1\n", "!coordinate", Options{}},
		{"huge g", "%%MatrixMarket matrix coordinate pattern general\n9999999999 9999999999 0\n", "!limit", Options{}},
	})
}

func TestDIMACS(t *testing.T) {
	try(t, []example{
		{"roads g", "c note\np sp 3 2\nc note\na 1 2 7\nc\na 2 1 8\n", "1 2 3 1>2=7 2>1=8", Options{}},
		{"edges g", "p edge 2 1\nn 1 5\ne 1 2\n", "1 2 1>2", Options{}},
		{"too few g", "p sp 3 2\na 1 2 7\n", "!g:1: 2 entries", Options{}},
		{"another letter g", "p sp 3 2\na 1 2 7\nx 1 2 7\n", "!g:3: ", Options{}},
		{"no columns g", "p sp 3 0\n", "!no columns", Options{SourceColumn: "1"}},
	})
}

func TestMETIS(t *testing.T) {
	try(t, []example{
		{"a blank line g.graph", "% note\n4 1\n3\n\n% note\n1\n", "1>3 1 2 3 4", Options{}},
		{"all weights g.graph", "2 1 111 2\n9 9 9 2 5\n9 9 9 1 5\n", "1>2=5 1 2", Options{}},
		{"a loop g.graph", "2 2\n1 2\n1\n", "1>1 1>2 1 2", Options{}},
		{"too few lines g.graph", "5 1\n2\n1\n", "!g.graph:1: 5 vertices", Options{}},
		{"too many lines g.graph", "2 1\n2\n1\n1\n", "!g.graph:4: ", Options{}},
		{"too few edges g.graph", "2 2\n2\n1\n", "!g.graph:1: 2 edges", Options{}},
		{"one-sided g.graph", "3 1\n2\n3\n\n", "!both of its ends", Options{}},
	})
}

func TestAdjacency(t *testing.T) {
	try(t, []example{
		{"words g", "# note\na b c\n\nd\nb a", "a>b a>c b>a d", Options{Format: Adjacency}},
		{"punctuated g.adj", "1: 2, 3\n4:\n", "1>2 1>3 4", Options{}},
		{"commas g.adj", "1,2,3\n", "!g.adj:1: .*commas", Options{}},
		{"not asked for g.txt", "1 2\n2 3\n3 1 2\n", "!--format adjacency", Options{}},
	})
}
