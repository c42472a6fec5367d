// Vector instructions that Go's assembler lacks. Operands are register numbers,
// the destination first, and lanes are 32 bits wide unless said otherwise.

#define OP(code, d, n, m) WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define LANE(code, d, n, m, i) OP((code) | ((i)&1)<<21 | ((i)>>1)<<11, d, n, m)

#define vFADD(d, n, m) OP(0x4e20d400, d, n, m)
#define vFSUB(d, n, m) OP(0x4ea0d400, d, n, m)
#define vFMUL(d, n, m) OP(0x6e20dc00, d, n, m)
#define vFDIV(d, n, m) OP(0x6e20fc00, d, n, m)
#define vFMAX(d, n, m) OP(0x4e20f400, d, n, m)
#define vFMIN(d, n, m) OP(0x4ea0f400, d, n, m)
#define vFMLA(d, n, m) OP(0x4e20cc00, d, n, m)
#define vFMLS(d, n, m) OP(0x4ea0cc00, d, n, m)
#define vFADDP(d, n, m) OP(0x6e20d400, d, n, m)
#define vFMAXP(d, n, m) OP(0x6e20f400, d, n, m)
#define vFABS(d, n) OP(0x4ea0f800, d, n, 0)
#define vFSQRT(d, n) OP(0x6ea1f800, d, n, 0)
#define vSCVTF(d, n) OP(0x4e21d800, d, n, 0)
#define vFCVTNS(d, n) OP(0x4e21a800, d, n, 0)
#define vFMLAlane(d, n, m, i) LANE(0x4f801000, d, n, m, i)
#define vSDOTlane(d, n, m, i) LANE(0x4f80e000, d, n, m, i)

// From the low or high bytes to 16 bits, and from pairs of those to 32.
#define vSMULL(d, n, m) OP(0x0e20c000, d, n, m)
#define vSMLAL(d, n, m) OP(0x0e208000, d, n, m)
#define vSMLAL2(d, n, m) OP(0x4e208000, d, n, m)
#define vSADDLP(d, n) OP(0x4e602800, d, n, 0)
#define vSADALP(d, n) OP(0x4e606800, d, n, 0)

#define ZERO(v) VEOR v.B16, v.B16, v.B16
#define ZERO4(a, b, c, d) ZERO(a); ZERO(b); ZERO(c); ZERO(d)
#define SPLAT(value, v) FMOVS $(value), F31; VDUP V31.S[0], v.S4

// These leave the sum, or the largest, of a vector's lanes in all of them.
#define SUM(v) vFADDP(v, v, v); vFADDP(v, v, v)
#define TOP(v) vFMAXP(v, v, v); vFMAXP(v, v, v)
