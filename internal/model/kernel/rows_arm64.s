#include "textflag.h"
#include "neon_arm64.h"

// These follow gen/rows.go, which explains the constants. They take 16 values at a time, in V0 to V3.

#define LOAD(from) VLD1.P 64(from), [V0.S4, V1.S4, V2.S4, V3.S4]
#define STORE(to) VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(to)

// EACH applies an instruction to four registers in a row; ALL, with one last operand for all.
#define EACH(op, d, n, m) op(d, n, m); op(d+1, n+1, m+1); op(d+2, n+2, m+2); op(d+3, n+3, m+3)
#define ALL(op, d, n, m) op(d, n, m); op(d+1, n+1, m); op(d+2, n+2, m); op(d+3, n+3, m)
#define UNARY(op, d, n) op(d, n); op(d+1, n+1); op(d+2, n+2); op(d+3, n+3)
#define MERGE(op, v) op(v, v, v+1); op(v+2, v+2, v+3); op(v, v, v+2)

// HORNER sets four registers from d on to c + p x.
#define COPY(d, n) OP(0x4ea01c00, d, n, n)
#define HORNER(d, p, x, c) COPY(d, c); COPY(d+1, c); COPY(d+2, c); COPY(d+3, c); EACH(vFMLA, d, p, x)

TEXT ·quantiseNEON(SB), NOSPLIT, $0-60
	MOVD  dst_base+0(FP), R0
	MOVD  src_base+24(FP), R1
	MOVD  src_len+32(FP), R2
	MOVD  block+48(FP), R3
	FMOVS length+56(FP), F20
	VDUP  V20.S[0], V20.S4
	SPLAT(127.0, V21); SPLAT(1e-18, V22); SPLAT(1.0, V23)
	VMOVI $128, V24.B16

block:
	ZERO4(V4, V5, V6, V7); ZERO4(V8, V9, V10, V11)
	MOVD R1, R4
	MOVD R3, R5

measure:
	LOAD(R4)
	EACH(vFMLA, 4, 0, 0); UNARY(vFABS, 0, 0); EACH(vFMAX, 8, 8, 0)
	SUBS $16, R5
	BGT  measure
	MERGE(vFADD, 4); vFADDP(4, 4, 4); vFMAXP(4, 4, 4); vFSQRT(4, 4); vFDIV(4, 4, 20)
	MERGE(vFMAX, 8); TOP(8); vFDIV(8, 8, 21)
	vFMAX(4, 4, 8); vFMAX(4, 4, 22); vFDIV(5, 23, 4)
	MOVD R3, R5

round:
	LOAD(R1)
	ALL(vFMUL, 0, 0, 5); UNARY(vFCVTNS, 0, 0)
	VUZP1   V1.H8, V0.H8, V0.H8
	VUZP1   V3.H8, V2.H8, V2.H8
	VUZP1   V2.B16, V0.B16, V0.B16
	VEOR    V24.B16, V0.B16, V0.B16
	VST1.P  [V0.B16], 16(R0)
	SUBS    $16, R5
	BGT     round
	FMOVS.P F4, 4(R0)
	SUBS    R3, R2
	BGT     block
	RET

#define SHIFT23(d, n) OP(0x4f375400, d, n, 0)
#define INTADD(d, n, m) OP(0x4ea08400, d, n, m)

TEXT ·softmaxNEON(SB), NOSPLIT, $0-28
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	FMOVS scale+24(FP), F20
	VDUP  V20.S[0], V20.S4
	SPLAT(-60.0, V21); SPLAT(12582912.0, V22); SPLAT(1.0, V29)
	SPLAT(0.0095701293, V23); SPLAT(0.055917944, V24); SPLAT(0.24024745, V25); SPLAT(0.6931218, V26); SPLAT(0.99999926, V27)
	VLD1  (R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	MOVD  R0, R2
	MOVD  R1, R3

top:
	LOAD(R2)
	EACH(vFMAX, 4, 4, 0)
	SUBS $16, R3
	BGT  top
	MERGE(vFMAX, 4); TOP(4); COPY(28, 4)
	ZERO4(V16, V17, V18, V19)
	MOVD R0, R2
	MOVD R1, R3

power:
	VLD1 (R2), [V0.S4, V1.S4, V2.S4, V3.S4]
	ALL(vFSUB, 0, 0, 28); ALL(vFMUL, 0, 0, 20); ALL(vFMAX, 0, 0, 21)
	ALL(vFADD, 4, 0, 22); ALL(vFSUB, 8, 4, 22); EACH(vFSUB, 0, 0, 8)
	ALL(vFMUL, 8, 0, 23); ALL(vFADD, 8, 8, 24); HORNER(12, 8, 0, 25); HORNER(8, 12, 0, 26); HORNER(12, 8, 0, 27)
	UNARY(SHIFT23, 4, 4); EACH(INTADD, 0, 12, 4); EACH(vFADD, 16, 16, 0)
	STORE(R2)
	SUBS $16, R3
	BGT  power
	MERGE(vFADD, 16); SUM(16); vFDIV(16, 29, 16)

divide:
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	ALL(vFMUL, 0, 0, 16)
	STORE(R0)
	SUBS $16, R1
	BGT  divide
	RET

TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	ZERO(V20)
	SPLAT(5.0, V21); SPLAT(-0.00019096069, V22); SPLAT(0.0019398851, V23); SPLAT(-0.0011092311, V24)
	SPLAT(-0.031719684, V25); SPLAT(-0.091492462, V26); SPLAT(0.91700382, V27)

step:
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	UNARY(vFABS, 4, 0); ALL(vFMIN, 4, 4, 21)
	ALL(vFMUL, 8, 4, 22); ALL(vFADD, 8, 8, 23)
	HORNER(12, 8, 4, 24); HORNER(8, 12, 4, 25); HORNER(12, 8, 4, 26); HORNER(8, 12, 4, 27)
	EACH(vFMUL, 8, 8, 8); EACH(vFMUL, 8, 8, 8); EACH(vFMUL, 8, 8, 8)
	ALL(vFMAX, 0, 0, 20); EACH(vFMLS, 0, 4, 8)
	STORE(R0)
	SUBS $16, R1
	BGT  step
	RET

TEXT ·addNormNEON(SB), NOSPLIT, $0-100
	MOVD   x_base+0(FP), R0
	MOVD   x_len+8(FP), R1
	MOVD   y_base+24(FP), R4
	MOVD   gain_base+48(FP), R5
	MOVD   bias_base+72(FP), R6
	FMOVS  epsilon+96(FP), F20
	VDUP   V20.S[0], V20.S4
	SCVTFS R1, F21
	VDUP   V21.S[0], V21.S4
	SPLAT(1.0, V22)
	ZERO4(V12, V13, V14, V15); ZERO4(V16, V17, V18, V19)
	MOVD   R0, R2
	MOVD   R1, R3

mean:
	VLD1   (R2), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R4), [V4.S4, V5.S4, V6.S4, V7.S4]
	EACH(vFADD, 0, 0, 4); EACH(vFADD, 12, 12, 0)
	STORE(R2)
	SUBS   $16, R3
	BGT    mean
	MERGE(vFADD, 12); SUM(12); vFDIV(12, 12, 21)
	MOVD   R0, R2
	MOVD   R1, R3

variance:
	LOAD(R2)
	ALL(vFSUB, 0, 0, 12); EACH(vFMLA, 16, 0, 0)
	SUBS $16, R3
	BGT  variance
	MERGE(vFADD, 16); SUM(16); vFDIV(16, 16, 21); vFADD(16, 16, 20); vFSQRT(16, 16); vFDIV(16, 22, 16)

scale:
	VLD1   (R0), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1.P 64(R5), [V4.S4, V5.S4, V6.S4, V7.S4]
	LOAD(R6)
	ALL(vFSUB, 8, 8, 12); ALL(vFMUL, 8, 8, 16); EACH(vFMLA, 0, 8, 4)
	STORE(R0)
	SUBS   $16, R1
	BGT    scale
	RET

TEXT ·scanNEON(SB), NOSPLIT, $0-80
	MOVD scores_base+0(FP), R0
	MOVD scores_len+8(FP), R1
	MOVD rows_base+48(FP), R2
	MOVD stride+72(FP), R3

row:
	MOVD query_base+24(FP), R4
	MOVD query_len+32(FP), R5
	MOVD R2, R6
	ZERO(V6); ZERO(V7)

step:
	VLD1.P  32(R4), [V0.B16, V1.B16]
	VLD1.P  32(R6), [V2.B16, V3.B16]
	vSMULL(4, 0, 2); vSMLAL2(4, 0, 2); vSADALP(6, 4)
	vSMULL(5, 1, 3); vSMLAL2(5, 1, 3); vSADALP(7, 5)
	SUBS    $32, R5
	BGT     step
	VADD    V7.S4, V6.S4, V6.S4
	VADDV   V6.S4, V6
	FMOVS.P F6, 4(R0)
	ADD     R3, R2
	SUBS    $1, R1
	BGT     row
	RET
