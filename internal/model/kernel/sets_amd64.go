package kernel

import "golang.org/x/sys/cpu"

// available returns the sets that this processor can run, fastest first.
func available() []set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := set{"AVX2", productAVX2, quantiseAVX2, matMulAVX2, softmaxAVX2, geluAVX2, addNormAVX2, scanAVX2, narrowAVX2, matMulPairsAVX2}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512BW || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VNNI {
		return []set{avx2}
	}
	return []set{
		{"AVX-512 VNNI", productAVX512, quantiseAVX512, matMulAVX512, softmaxAVX512, geluAVX512, addNormAVX512, scanAVX2, narrowAVX512, matMulPairsAVX512},
		avx2,
	}
}
