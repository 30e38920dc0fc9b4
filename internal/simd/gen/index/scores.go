package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets of the fields of simd.Scoring and simd.Term.
const (
	scoringTerms, scoringTermsLen, scoringVisible, scoringLengths, scoringPartial = 0, 8, 24, 48, 72
	scoringBase, scoringSlope                                                     = 96, 100
	termCounts, termWeight, termSize                                              = 0, 24, 32
)

// sums holds, in 16-bit lanes, the weights of the terms whose count has its low bit set, its high bit, and both.
type sums struct{ low, high, both vector }

// scorer writes boundScores. It takes two vectors of chunks through the terms at a time: all of a word with AVX-512,
// and half of one with AVX2.
type scorer struct {
	newVector func() vector
	// lanes is how many 16-bit values a vector holds.
	lanes   int
	scoring reg.Register
	// lead is how many bytes of counts lie between this word and the one that is prefetched.
	word, lead        reg.GPVirtual
	base, slope, ones vector
}

func (s *scorer) wide() bool { return s.lanes == 32 }

func boundScores(name string, newVector func() vector) {
	TEXT("boundScores"+name, NOSPLIT, "func(bounds, highest []uint16, words []uint32, s *byte)")
	bounds, highest, words, remaining := base("bounds"), base("highest"), base("words"), length("words")
	s := &scorer{newVector: newVector, scoring: Load(Param("s"), GP64()), word: GP64(), base: newVector(), slope: newVector()}
	s.lanes, s.ones = int(s.base.Size())/2, splat(newVector(), math.Float32bits(1))
	VPBROADCASTD(at(s.scoring, scoringBase), s.base)
	VADDPS(s.ones, s.base, s.base)
	VPBROADCASTD(at(s.scoring, scoringSlope), s.slope)

	Label("word")
	MOVL(at(words, 0), s.word.As32())
	s.lead = ahead(words, remaining, 8)
	next := GP64()
	IMUL3Q(U32(256), s.lead, next)
	ADDQ(at(s.scoring, scoringPartial), next)
	for line := range 4 {
		PREFETCHT0(at(next, 64*line))
	}
	SUBQ(s.word, s.lead)
	SHLQ(U8(4), s.lead)
	most := zero(YMM())
	for first := 0; first < 64; first += 2 * s.lanes {
		next := fmt.Sprint("next", first)
		if !s.wide() {
			s.skipHidden(first, bounds, next)
		}
		for i, sum := range s.sumWeights(first) {
			s.bound(sum, first+i*s.lanes, bounds, most)
		}
		Label(next)
	}
	t := YMM()
	VPCMPEQW(most, most, t)
	VPXOR(t, most, most)
	result := least(most)
	NOTL(result)
	MOVW(result.As16(), at(highest, 0))

	ADDQ(U32(128), bounds)
	ADDQ(U8(2), highest)
	ADDQ(U8(4), words)
	DECQ(remaining)
	JNZ(LabelRef("word"))
	finish()
}

// skipHidden gives half a word bounds of 0 and jumps ahead, if none of its chunks is visible.
func (s *scorer) skipHidden(first int, bounds reg.Register, next string) {
	v := zero(YMM())
	VMOVUPS(v, at(bounds, 2*first))
	VMOVUPS(v, at(bounds, 2*first+32))
	CMPL(at(s.element(scoringVisible, 8), first/8), U8(0))
	JE(LabelRef(next))
}

func (s *scorer) sumWeights(first int) (all [2]sums) {
	for i := range all {
		all[i] = sums{zero(s.newVector()), zero(s.newVector()), zero(s.newVector())}
	}
	term, remaining, offset := GP64(), GP64(), GP64()
	MOVQ(at(s.scoring, scoringTerms), term)
	MOVQ(at(s.scoring, scoringTermsLen), remaining)
	IMUL3Q(U8(16), s.word, offset)
	loop, done := fmt.Sprint("term", first), fmt.Sprint("summed", first)
	TESTQ(remaining, remaining)
	JZ(LabelRef(done))

	Label(loop)
	counts, weight := GP64(), s.newVector()
	MOVQ(at(term, termCounts), counts)
	ADDQ(offset, counts)
	PREFETCHT0(Mem{Base: counts, Index: s.lead, Scale: 1})
	VPBROADCASTW(at(term, termWeight), weight)
	for i, sum := range all {
		byteOfWord := (first + i*s.lanes) / 8
		if s.wide() {
			low, high := K(), K()
			KMOVD(at(counts, byteOfWord), low)
			KMOVD(at(counts, 8+byteOfWord), high)
			VPADDW(weight, sum.low, low, sum.low)
			VPADDW(weight, sum.high, high, sum.high)
			KANDD(low, high, high)
			VPADDW(weight, sum.both, high, sum.both)
			continue
		}
		low, high := YMM(), YMM()
		for plane, v := range []vector{low, high} {
			VPBROADCASTW(at(counts, 8*plane+byteOfWord), v)
			VPAND(laneBits, v, v)
			VPSIGNW(v, weight, v) // the last lane's bit is its sign, so that lane sums the weights' negatives
		}
		VPADDW(low, sum.low, sum.low)
		VPADDW(high, sum.high, sum.high)
		VPAND(low, high, high)
		VPADDW(high, sum.both, sum.both)
	}
	ADDQ(U8(termSize), term)
	DECQ(remaining)
	JNZ(LabelRef(loop))
	Label(done)
	for i := 0; i < len(all) && !s.wide(); i++ {
		for _, v := range []vector{all[i].low, all[i].high, all[i].both} {
			VPSIGNW(laneBits, v, v)
		}
	}
	return all
}

// element returns the address of a word's share of one of the slices of the Scoring.
func (s *scorer) element(field int, bytesPerWord uint32) reg.Register {
	r := GP64()
	IMUL3Q(U32(bytesPerWord), s.word, r)
	ADDQ(at(s.scoring, field), r)
	return r
}

// widen returns one half of the 16-bit lanes of v, as floats.
func (s *scorer) widen(v vector, half int) vector {
	dst := s.newVector()
	switch {
	case s.wide() && half == 0:
		VPMOVZXWD(v.AsY(), dst)
	case s.wide():
		upper := YMM()
		VEXTRACTI64X4(U8(1), v, upper)
		VPMOVZXWD(upper, dst)
	case half == 0:
		VPMOVZXWD(v.AsX(), dst)
	default:
		upper := XMM()
		VEXTRACTI128(U8(1), v, upper)
		VPMOVZXWD(upper, dst)
	}
	VCVTDQ2PS(dst, dst)
	return dst
}

// narrow joins two vectors of 32-bit lanes, which it overwrites, in one of 16-bit lanes.
func (s *scorer) narrow(halves [2]vector) vector {
	v := halves[0]
	if s.wide() {
		VPMOVUSDW(v, v.AsY())
		VPMOVUSDW(halves[1], halves[1].AsY())
		VINSERTI64X4(U8(1), halves[1].AsY(), v, v)
	} else {
		VPACKUSDW(halves[1], v, v)
		VPERMQ(U8(0b11011000), v, v)
	}
	return v
}

// bound writes the bounds of one vector of chunks, and raises most to them.
func (s *scorer) bound(sum sums, first int, bounds reg.Register, most vector) {
	lengths, partials := s.element(scoringLengths, 128), s.element(scoringPartial, 256)
	VPSUBW(sum.both, sum.low, sum.low)
	VPSUBW(sum.both, sum.high, sum.high)
	var scores, present [2]vector
	for half := range scores {
		chunk := first + half*s.lanes/2
		once, twice := s.newVector(), s.newVector()
		VPMOVZXWD(at(lengths, 2*chunk), once)
		VCVTDQ2PS(once, once)
		VMULPS(s.slope, once, once)
		VADDPS(s.base, once, once)
		VADDPS(s.ones, once, twice)
		a := s.widen(sum.low, half)
		VMULPS(twice, a, a)
		VMULPS(once, twice, twice)
		VADDPS(once, once, once)
		b := s.widen(sum.high, half)
		VMULPS(once, b, b)
		VADDPS(b, a, a)
		VDIVPS(twice, a, a)
		VCVTTPS2DQ(a, a)
		VMOVUPS(at(partials, 4*chunk), b)
		VPSRLD(U8(16), b, once)
		VPADDD(once, a, a)
		VPMINUD(s.ones, b, b) // as an integer, 1.0 is positive, so packing keeps what is not zero
		scores[half], present[half] = a, b
	}
	result, matched := s.narrow(scores), s.narrow(present)
	VPADDW(sum.both, result, result)
	VPADDW(splat(s.newVector(), 0x00020002), result, result)
	for _, v := range []vector{sum.low, sum.high, sum.both} {
		VORPS(v, matched, matched)
	}
	visible := at(s.element(scoringVisible, 8), first/8)
	if s.wide() {
		wanted := K()
		KMOVD(visible, wanted)
		VPTESTMW(matched, matched, wanted, wanted)
		VMOVDQU16_Z(result, wanted, result)
		VEXTRACTI64X4(U8(1), result, matched.AsY())
		VPMAXUW(matched.AsY(), most, most)
	} else {
		VPCMPEQW(zero(YMM()), matched, matched)
		VPANDN(result, matched, result)
		VPAND(lanesOf(visible, laneBits), result, result)
	}
	VPMAXUW(result.AsY(), most, most)
	VMOVUPS(result, at(bounds, 2*first))
}
