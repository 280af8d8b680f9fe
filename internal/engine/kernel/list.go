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

// Edges are the lists of some senders, one after another. The i-th is from Starts[i] up to Starts[i+1].
// Weights may be nil.
type Edges struct {
	Senders, Starts, Targets []uint32
	Weights                  []float64
}

// Cross gives the message that arrives over each edge, from the value of each sender. It drops the
// targets of those that do not cross, and returns how many are left. Before each call of Along it stores
// the sender in *current, so that a panic can be blamed on it.
func (f *Fold[M]) Cross(edges *Edges, values, messages []M, current *uint32) (count int) {
	switch {
	case f.Along == nil:
		for i, value := range values {
			list := messages[edges.Starts[i]:edges.Starts[i+1]]
			for j := range list {
				list[j] = value
			}
		}
		return len(edges.Targets)
	case f.Declared != nil:
		return f.Declared.cross(edges, values, messages)
	}
	for i, value := range values {
		*current = edges.Senders[i]
		for at := edges.Starts[i]; at < edges.Starts[i+1]; at++ {
			if message, crosses := f.Along(value, edges.Weights[at]); crosses {
				edges.Targets[count], messages[count] = edges.Targets[at], message
				count++
			}
		}
	}
	return count
}

// cross is Cross for a declared fold with weights. If stops is set, the identity crosses no edge.
func cross[M Number, Weighing choice](edges *Edges, values, messages []M, stops bool, identity M) (count int) {
	starts, targets := edges.Starts[:len(values)+1], edges.Targets
	weights := edges.Weights[:len(targets)]
	for i, value := range values {
		for at := starts[i]; at < starts[i+1]; at++ {
			message := weigh[M, Weighing](value, weights[at])
			if stops && message == identity {
				continue
			}
			targets[count], messages[count] = targets[at], message
			count++
		}
	}
	return count
}
