package kernel

import "golang.org/x/sys/cpu"

// available returns the sets that this processor can run, fastest first.
func available() []set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := set{"AVX2", productAVX2, quantiseAVX2, matMulAVX2, softmaxAVX2, geluAVX2, addNormAVX2, scanAVX2}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512VNNI {
		return []set{avx2}
	}
	vnni := avx2
	vnni.name, vnni.product, vnni.matMul = "AVX-512 VNNI", productAVX512, matMulAVX512
	return []set{vnni, avx2}
}
