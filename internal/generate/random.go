package generate

// golden is 2^64 over the golden ratio. It and mix are those of SplitMix64.
const golden = 0x9e3779b97f4a7c15

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

type stream uint64

func (s *stream) next() uint64 {
	*s += golden
	return mix(uint64(*s))
}

// skewedPair picks a quadrant of the adjacency matrix for each of 32 bits, with
// chances of 57, 19, 19 and 5 in 100. A source's bit is 1 in 24 cases of 100, and the target's then in
// 5 of 24, and otherwise in 19 of 76. All the bits of a word are drawn at once.
func skewedPair(random *stream) (source, target uint64) {
	const sourceChance, bothChance = 24 << chanceBits / 100, 5 << chanceBits / 24
	// Each word decides a bit of the source in its low half, and one of the target in its high half.
	// Going up a chance's binary digits, OR with a fair bit for a 1 and AND for a 0 gives that chance.
	const digits = uint64(sourceChance) | uint64(bothChance)<<32
	var drawn uint64
	for digit := range chanceBits {
		ones := (digits >> digit & (1<<32 | 1)) * (1<<32 - 1)
		fair := random.next()
		drawn = drawn&fair | ones&(drawn|fair)
	}
	fair := random.next()
	source = drawn & (1<<32 - 1)
	return source, source&(drawn>>32) | ^source&fair&(fair>>32)
}

// chanceBits is the precision of the chances: one in 4,096.
const chanceBits = 12
