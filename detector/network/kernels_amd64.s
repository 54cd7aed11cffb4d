// The loops of kernels.go, eight values at a time.

#include "textflag.h"

// FILL puts a constant in every lane of y, whose lower half is x.
#define FILL(bits, x, y) MOVL $bits, AX; VMOVD AX, x; VBROADCASTSS x, y
#define ONE  0x3f800000
#define HALF 0x3f000000

// TOTAL leaves the sum of y's lanes in the first lane of x, its lower half.
#define TOTAL(y, x) VEXTRACTF128 $1, y, X14; VADDPS X14, x, x; VHADDPS x, x, x; VHADDPS x, x, x

// ROW applies an operation to each of the eight registers that hold a row of Width.
#define ROW(op) op(0, Y0); op(32, Y1); op(64, Y2); op(96, Y3); op(128, Y4); op(160, Y5); op(192, Y6); op(224, Y7)
#define LOAD(at, y)   VMOVUPS at(DI), y
#define MULADD(at, y) VFMADD231PS at(BX), Y8, y
#define STORE(at, y)  VMOVUPS y, at(DI)

TEXT ·vectorMulAddRow(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ a_base+8(FP), SI
	MOVQ step+32(FP), DX
	MOVQ b_base+40(FP), BX
	MOVQ b_len+48(FP), CX
	ROW(LOAD)
next:
	VBROADCASTSS (SI), Y8
	ROW(MULADD)
	LEAQ (SI)(DX*4), SI
	ADDQ $256, BX
	SUBQ $64, CX
	JG   next
	ROW(STORE)
	VZEROUPPER
	RET

TEXT ·vectorActivate(SB), NOSPLIT, $0-28
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	VBROADCASTSS knee+24(FP), Y2
	FILL(HALF, X3, Y3)
next:
	VMOVUPS (DI), Y0
	VMOVAPS Y2, Y1
	VFMADD231PS Y0, Y0, Y1
	VSQRTPS Y1, Y1
	VADDPS  Y0, Y1, Y1
	VMULPS  Y3, Y1, Y1
	VMOVUPS Y1, (DI)
	ADDQ $32, DI
	SUBQ $8, CX
	JG   next
	VZEROUPPER
	RET

TEXT ·vectorChain(SB), NOSPLIT, $0-52
	MOVQ gradient_base+0(FP), DI
	MOVQ gradient_len+8(FP), CX
	MOVQ activated_base+24(FP), SI
	VBROADCASTSS quarterKnee+48(FP), Y2
next:
	VMOVUPS (SI), Y0
	VMULPS  Y0, Y0, Y0
	VADDPS  Y2, Y0, Y1
	VDIVPS  Y1, Y0, Y0
	VMULPS  (DI), Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ $32, DI
	ADDQ $32, SI
	SUBQ $8, CX
	JG   next
	VZEROUPPER
	RET

TEXT ·vectorSmooth(SB), NOSPLIT, $0-124
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	MOVQ long_base+24(FP), R8
	MOVQ recent_base+48(FP), R9
	MOVQ distances_base+72(FP), DI
	VBROADCASTSS value+96(FP), Y8
	VBROADCASTSS sharpness+100(FP), Y9
	VBROADCASTSS missing+104(FP), Y10
	FILL(ONE, X11, Y11)
	VXORPS Y12, Y12, Y12
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	XORQ BX, BX
next:
	VSUBPS  (SI)(BX*4), Y8, Y3
	VMULPS  Y9, Y3, Y3              // offset
	VMOVAPS Y11, Y4
	VFMADD231PS Y3, Y3, Y4
	VDIVPS  Y4, Y11, Y4             // square
	VSQRTPS Y4, Y5                  // root
	VMULPS  Y4, Y4, Y6
	VMULPS  Y5, Y6, Y6              // kernel
	VMOVUPS (R8)(BX*4), Y7          // long
	VFMADD231PS Y7, Y6, Y0
	VFMADD231PS (R9)(BX*4), Y6, Y1
	VMULPS  Y5, Y3, Y3
	VFMADD231PS Y7, Y3, Y2
	VSUBPS  Y4, Y11, Y4
	VCMPPS  $0, Y12, Y7, Y7         // long == 0
	VBLENDVPS Y7, Y10, Y4, Y4
	VADDPS  (DI)(BX*4), Y4, Y4
	VMOVUPS Y4, (DI)(BX*4)
	ADDQ $8, BX
	CMPQ BX, CX
	JL   next
	TOTAL(Y0, X0)
	TOTAL(Y1, X1)
	TOTAL(Y2, X2)
	VMOVSS X0, density+112(FP)
	VMOVSS X1, recentDensity+116(FP)
	VMOVSS X2, rank+120(FP)
	VZEROUPPER
	RET

TEXT ·vectorWeigh(SB), NOSPLIT, $0-80
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	MOVQ first_base+24(FP), R8
	MOVQ second_base+48(FP), R9
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	XORQ BX, BX
next:
	VMOVUPS (R8)(BX*4), Y2
	VMULPS  (R9)(BX*4), Y2, Y2
	VFMADD231PS (SI)(BX*4), Y2, Y0
	VADDPS  Y2, Y1, Y1
	ADDQ $8, BX
	CMPQ BX, CX
	JL   next
	TOTAL(Y0, X0)
	TOTAL(Y1, X1)
	VMOVSS X0, sum+72(FP)
	VMOVSS X1, total+76(FP)
	VZEROUPPER
	RET
