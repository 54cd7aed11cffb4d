// Package scalar is the part of the simd package that the network uses, for vectors of one number.
package scalar

import "math"

// Float32s stands in for simd.Float32s.
type Float32s float32

// LoadFloat32s returns s[0].
func LoadFloat32s(s []float32) Float32s { return Float32s(s[0]) }

// BroadcastFloat32s returns x.
func BroadcastFloat32s(x float32) Float32s { return Float32s(x) }

// Len returns 1.
func (Float32s) Len() int { return 1 }

// Store sets s[0].
func (x Float32s) Store(s []float32) { s[0] = float32(x) }

// Add returns x + y.
func (x Float32s) Add(y Float32s) Float32s { return x + y }

// Sub returns x - y.
func (x Float32s) Sub(y Float32s) Float32s { return x - y }

// Mul returns x * y.
func (x Float32s) Mul(y Float32s) Float32s { return x * y }

// Div returns x / y.
func (x Float32s) Div(y Float32s) Float32s { return x / y }

// MulAdd returns x*y + z.
func (x Float32s) MulAdd(y, z Float32s) Float32s { return x*y + z }

// Sqrt returns the square root of x.
func (x Float32s) Sqrt() Float32s { return Float32s(math.Sqrt(float64(x))) }
