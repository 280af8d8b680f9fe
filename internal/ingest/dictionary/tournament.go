package dictionary

import (
	"bytes"
	"math/bits"
)

// A tournament is a tree of losers over cursors. Its winner has the least id.
type tournament struct {
	cursors []*Cursor
	text    bool
	winner  head
	// Node n plays under node n/2, and cursor c is node len(cursors)+c.
	losers [MaxFanIn]head
}

// A head stands for a cursor's entry. As one number of 128 bits it is a class in two bits, the
// integer id or the first eight bytes of a text id, and last the index of the cursor.
type head struct{ high, low uint64 }

const (
	belowZero = iota << 62
	ordinary
	exhausted
)

func (h head) cursor() int { return int(h.low % MaxFanIn) }

func (h head) ties(other head) bool { return h.high == other.high && h.low^other.low < MaxFanIn }

func newTournament(cursors []*Cursor) *tournament {
	t := &tournament{cursors: cursors, text: cursors[0].text}
	t.winner = t.start(1)
	return t
}

// start fills the tree under a node, and returns who wins there.
func (t *tournament) start(node int) head {
	if node >= len(t.cursors) {
		return t.next(node - len(t.cursors))
	}
	t.losers[node] = t.start(2 * node)
	return t.play(node, node, t.start(2*node+1))
}

func (t *tournament) next(index int) head {
	cursor, class := t.cursors[index], uint64(ordinary)
	if !cursor.Next() {
		class = exhausted
	} else if cursor.Negative {
		class = belowZero
	}
	id := cursor.Number
	if t.text {
		id = firstWord(cursor.Text)
	}
	return head{class | id>>2, id<<62 | uint64(index)}
}

// play takes a challenger up from one node to another, and returns the winner.
// Heads that differ play without a branch, as none could be predicted.
func (t *tournament) play(from, to int, winner head) head {
	for node := from; node >= to; node >>= 1 {
		loser := &t.losers[node%MaxFanIn]
		_, upset := bits.Sub64(loser.low, winner.low, 0)
		_, upset = bits.Sub64(loser.high, winner.high, upset)
		if t.text && loser.ties(winner) {
			upset = uint64(bytes.Compare(t.cursors[loser.cursor()].Text, t.cursors[winner.cursor()].Text)) >> 63
		}
		high, low := (loser.high^winner.high)&-upset, (loser.low^winner.low)&-upset
		*loser, winner = head{loser.high ^ high, loser.low ^ low}, head{winner.high ^ high, winner.low ^ low}
	}
	return winner
}

// advance moves the winner's cursor on, and replays its matches.
func (t *tournament) advance() {
	index := t.winner.cursor()
	t.winner = t.play((len(t.cursors)+index)/2, 1, t.next(index))
}

func (t *tournament) over() bool { return t.winner.high >= exhausted }

func (t *tournament) leader() *Entry { return &t.cursors[t.winner.cursor()].Entry }
