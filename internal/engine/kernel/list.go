package kernel

func foldList[M Number, Op, Weighing choice](total M, neighbors []uint32, weights []float64, values []M) M {
	var weighing Weighing
	for i, neighbor := range neighbors {
		value := values[neighbor]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, weights[i])
		}
		total = combine[M, Op](total, value)
	}
	return total
}
