// Gen writes the amd64 kernels. What each computes is stated by its plain Go
// twin in the package above. It is a module of its own, so that the bot does
// not depend on avo.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, w := range []width{avx2, avx512} {
		product(w)
		matMul(w, false)
		matMul(w, true)
		w.narrow()
		w.quantise()
		w.softmax()
		w.gelu()
		w.addNorm()
	}
	avx2.scan()
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(name string) Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) Register  { return Load(Param(name).Len(), GP64()) }
func integer(name string) Register { return Load(Param(name), GP64()) }

// arg is an integer parameter as an operand, which spares a register.
func arg(name string) Mem {
	p, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

func clone(r Op) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func at(r Register, offset int) Mem { return Mem{Base: r, Disp: offset} }

var labels int

func label(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(name, labels))
}

// loop runs body once for every step in count, and at least once.
func loop(count Op, step int, body func()) {
	n, top := clone(count), label("loop")
	Label(string(top))
	body()
	SUBQ(U32(step), n)
	JG(top)
}

var constants = map[Constant]Mem{}

// splat returns memory that holds 16 copies of a 32-bit value.
func splat(c Constant) Mem {
	if _, ok := constants[c]; !ok {
		constants[c] = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for i := range 16 {
			DATA(4*i, c)
		}
	}
	return constants[c]
}
