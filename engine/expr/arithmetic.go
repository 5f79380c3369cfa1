package expr

import (
	"errors"
	"math"
	"math/bits"
)

var (
	errOverflow     = errors.New("the result does not fit in 64 bits")
	errModuloByZero = errors.New("modulo by zero")
)

// operands returns the two arguments of a kernel, cut so that its loop needs no bounds checks.
func operands[T any](args []*vector, values func(*vector) []T, rows int) (a, b []T) {
	return values(args[0])[:rows], values(args[1])[:rows]
}

func addInts(out *vector, args []*vector) {
	sums := out.Ints
	a, b := operands(args, ints, len(sums))
	for i := range sums {
		sum := a[i] + b[i]
		if (a[i]^sum)&(b[i]^sum) < 0 {
			out.fail(i, errOverflow)
		}
		sums[i] = sum
	}
}

func subtractInts(out *vector, args []*vector) {
	differences := out.Ints
	a, b := operands(args, ints, len(differences))
	for i := range differences {
		difference := a[i] - b[i]
		if (a[i]^b[i])&(a[i]^difference) < 0 {
			out.fail(i, errOverflow)
		}
		differences[i] = difference
	}
}

func multiplyInts(out *vector, args []*vector) {
	products := out.Ints
	a, b := operands(args, ints, len(products))
	for i := range products {
		high, low := bits.Mul64(uint64(a[i]), uint64(b[i]))
		signedHigh := int64(high) - (a[i]>>63)&b[i] - (b[i]>>63)&a[i]
		if signedHigh != int64(low)>>63 {
			out.fail(i, errOverflow)
		}
		products[i] = int64(low)
	}
}

func remainder(out *vector, args []*vector) {
	remainders := out.Ints
	a, b := operands(args, ints, len(remainders))
	for i := range remainders {
		switch n, divisor := a[i], b[i]; {
		case divisor == 0:
			out.fail(i, errModuloByZero)
		case n >= 0 && divisor&(divisor-1) == 0: // a power of two needs no division
			remainders[i] = n & (divisor - 1)
		default:
			remainders[i] = n % divisor
		}
	}
}

func negateInts(out *vector, args []*vector) {
	for i, n := range args[0].Ints {
		if n == math.MinInt64 {
			out.fail(i, errOverflow)
		}
		out.Ints[i] = -n
	}
}

func absInts(out *vector, args []*vector) {
	negateInts(out, args)
	for i, n := range args[0].Ints {
		out.Ints[i] = max(n, out.Ints[i])
	}
}

func addFloats(out *vector, args []*vector) {
	sums := out.Floats
	a, b := operands(args, floats, len(sums))
	for i := range sums {
		sums[i] = a[i] + b[i]
	}
}

func subtractFloats(out *vector, args []*vector) {
	differences := out.Floats
	a, b := operands(args, floats, len(differences))
	for i := range differences {
		differences[i] = a[i] - b[i]
	}
}

func multiplyFloats(out *vector, args []*vector) {
	products := out.Floats
	a, b := operands(args, floats, len(products))
	for i := range products {
		products[i] = a[i] * b[i]
	}
}

func divideFloats(out *vector, args []*vector) {
	quotients := out.Floats
	a, b := operands(args, floats, len(quotients))
	for i := range quotients {
		quotients[i] = a[i] / b[i]
	}
}

func divideDurations(out *vector, args []*vector) {
	quotients := out.Floats
	a, b := operands(args, ints, len(quotients))
	for i := range quotients {
		quotients[i] = float64(a[i]) / float64(b[i])
	}
}

func power(out *vector, args []*vector) {
	powers := out.Floats
	a, b := operands(args, floats, len(powers))
	for i := range powers {
		powers[i] = math.Pow(a[i], b[i])
	}
}

func eachFloat(f func(float64) float64) kernel {
	return func(out *vector, args []*vector) {
		for i, x := range args[0].Floats {
			out.Floats[i] = f(x)
		}
	}
}

func extreme[T int64 | float64](greatest bool, values func(*vector) []T) kernel {
	return func(out *vector, args []*vector) {
		results := values(out)
		a, b := operands(args, values, len(results))
		for i := range results {
			if greatest {
				results[i] = max(a[i], b[i])
			} else {
				results[i] = min(a[i], b[i])
			}
		}
	}
}
