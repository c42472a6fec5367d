#include "textflag.h"
#include "neon_arm64.h"

// In both products R0 is the output, R2 the inputs, R3 the weights, R4 to R6 the
// numbers of panels, blocks and inputs in a block, and V30 takes 128 off inputs.

// SCALE adds four sums of a block, times the scales of its weights (V24 to V27)
// and of its inputs, to a row of the output.
#define SCALE(a, b, c, d, in, out) \
	VLD1R.P 4(in), [V28.S4]; \
	VLD1 (out), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	vSCVTF(a, a); vSCVTF(b, b); vSCVTF(c, c); vSCVTF(d, d); \
	vFMUL(a, a, 24); vFMUL(b, b, 25); vFMUL(c, c, 26); vFMUL(d, d, 27); \
	vFMLA(16, a, 28); vFMLA(17, b, 28); vFMLA(18, c, 28); vFMLA(19, d, 28); \
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (out)

#define NEXT_WEIGHTS VLD1.P 64(R3), [V16.S4, V17.S4, V18.S4, V19.S4]

// The sums of weights are of use only to x86.
#define BLOCK_HEAD ADD $64, R3; VLD1.P 64(R3), [V24.S4, V25.S4, V26.S4, V27.S4]

#define INPUTS(in, v) VLD1.P 16(in), [v.B16]; VEOR V30.B16, v.B16, v.B16

#define DOT_ROW(s, x, i) vSDOTlane(s, 16, x, i); vSDOTlane(s+1, 17, x, i); vSDOTlane(s+2, 18, x, i); vSDOTlane(s+3, 19, x, i)
#define DOT(i) NEXT_WEIGHTS; DOT_ROW(0, 20, i); DOT_ROW(4, 21, i); DOT_ROW(8, 22, i); DOT_ROW(12, 23, i)

#define ZERO_TILE ZERO4(V0, V1, V2, V3); ZERO4(V4, V5, V6, V7); ZERO4(V8, V9, V10, V11); ZERO4(V12, V13, V14, V15)

// productTile does four rows with SDOT.
TEXT ·productTile(SB), NOSPLIT, $0-104
	MOVD  out_base+0(FP), R0
	MOVD  stride+24(FP), R1
	MOVD  a_base+32(FP), R2
	MOVD  w_base+56(FP), R3
	MOVD  panels+80(FP), R4
	MOVD  blocks+88(FP), R5
	MOVD  block+96(FP), R6
	VMOVI $128, V30.B16
	ADD   $4, R6, R7
	MUL   R5, R7
	ADD   R1<<2, R0, R19
	ADD   R1<<2, R19, R20
	ADD   R1<<2, R20, R21

panel:
	NEXT_WEIGHTS // the bias
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R19)
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R20)
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R21)
	MOVD R2, R10
	ADD  R7, R10, R11
	ADD  R7, R11, R12
	ADD  R7, R12, R13
	MOVD R5, R8

block:
	BLOCK_HEAD
	ZERO_TILE
	MOVD R6, R9

step:
	INPUTS(R10, V20); INPUTS(R11, V21); INPUTS(R12, V22); INPUTS(R13, V23)
	DOT(0); DOT(1); DOT(2); DOT(3)
	SUBS $16, R9
	BGT  step
	SCALE(0, 1, 2, 3, R10, R0)
	SCALE(4, 5, 6, 7, R11, R19)
	SCALE(8, 9, 10, 11, R12, R20)
	SCALE(12, 13, 14, 15, R13, R21)
	SUBS $1, R8
	BGT  block
	ADD  $64, R0
	ADD  $64, R19
	ADD  $64, R20
	ADD  $64, R21
	SUBS $1, R4
	BGT  panel
	RET

#define WIDEN(i) \
	NEXT_WEIGHTS; \
	VDUP V20.S[i], V21.S4; \
	vSMLAL(0, 16, 21); vSMLAL2(1, 16, 21); vSMLAL(2, 17, 21); vSMLAL2(3, 17, 21); \
	vSMLAL(4, 18, 21); vSMLAL2(5, 18, 21); vSMLAL(6, 19, 21); vSMLAL2(7, 19, 21)

// productRow does one row without SDOT. Each 16-bit sum is half of an x86 lane, so it cannot overflow.
TEXT ·productRow(SB), NOSPLIT, $0-96
	MOVD  out_base+0(FP), R0
	MOVD  a_base+24(FP), R2
	MOVD  w_base+48(FP), R3
	MOVD  panels+72(FP), R4
	MOVD  blocks+80(FP), R5
	MOVD  block+88(FP), R6
	VMOVI $128, V30.B16

panel:
	NEXT_WEIGHTS // the bias
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	MOVD R2, R10
	MOVD R5, R8

block:
	BLOCK_HEAD
	ZERO4(V0, V1, V2, V3); ZERO4(V4, V5, V6, V7)
	MOVD R6, R9

step:
	INPUTS(R10, V20)
	WIDEN(0); WIDEN(1); WIDEN(2); WIDEN(3)
	SUBS  $16, R9
	BGT   step
	vSADDLP(0, 0); vSADDLP(1, 1); vSADDLP(2, 2); vSADDLP(3, 3)
	vSADDLP(4, 4); vSADDLP(5, 5); vSADDLP(6, 6); vSADDLP(7, 7)
	VADDP V1.S4, V0.S4, V0.S4
	VADDP V3.S4, V2.S4, V1.S4
	VADDP V5.S4, V4.S4, V2.S4
	VADDP V7.S4, V6.S4, V3.S4
	SCALE(0, 1, 2, 3, R10, R0)
	SUBS  $1, R8
	BGT   block
	ADD   $64, R0
	SUBS  $1, R4
	BGT   panel
	RET

#define FMA_ROW(s, in) \
	FMOVS.P 4(in), F20; \
	vFMLAlane(s, 16, 20, 0); vFMLAlane(s+1, 17, 20, 0); vFMLAlane(s+2, 18, 20, 0); vFMLAlane(s+3, 19, 20, 0)

// matMulTile does four rows, 16 columns at a time.
TEXT ·matMulTile(SB), NOSPLIT, $0-112
	MOVD c_base+0(FP), R0
	MOVD cStride+24(FP), R1
	MOVD a_base+32(FP), R2
	MOVD aStride+56(FP), R7
	MOVD b_base+64(FP), R3
	MOVD bStride+88(FP), R6
	MOVD cols+96(FP), R4
	LSL  $2, R1
	LSL  $2, R6

columns:
	ZERO_TILE
	MOVD R2, R10
	ADD  R7<<2, R10, R11
	ADD  R7<<2, R11, R12
	ADD  R7<<2, R12, R13
	MOVD R3, R8
	MOVD depth+104(FP), R9

step:
	VLD1.P (R8)(R6), [V16.S4, V17.S4, V18.S4, V19.S4]
	FMA_ROW(0, R10); FMA_ROW(4, R11); FMA_ROW(8, R12); FMA_ROW(12, R13)
	SUBS   $1, R9
	BGT    step
	MOVD   R0, R8
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R8)(R1)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], (R8)(R1)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (R8)(R1)
	VST1   [V12.S4, V13.S4, V14.S4, V15.S4], (R8)
	ADD    $64, R0
	ADD    $64, R3
	SUBS   $16, R4
	BGT    columns
	RET
