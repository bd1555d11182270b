//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// PROBE leaves in out the masks of the 32 bytes at base+AX.
#define PROBE(base, low, high, out) \
	VMOVDQU (base)(AX*1), out \
	VPSRLW  $4, out, Y10      \
	VPAND   Y6, out, out      \
	VPAND   Y6, Y10, Y10      \
	VPSHUFB out, low, out     \
	VPSHUFB Y10, high, Y10    \
	VPAND   Y10, out, out

// func skipAVX2(s *sieve, text *byte, n int) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-32
	MOVQ s+0(FP), BX
	MOVQ text+8(FP), SI
	MOVQ n+16(FP), DX

	VBROADCASTI128 (sieve_nibbles+0)(BX), Y0
	VBROADCASTI128 (sieve_nibbles+16)(BX), Y1
	VBROADCASTI128 (sieve_nibbles+32)(BX), Y2
	VBROADCASTI128 (sieve_nibbles+48)(BX), Y3
	VBROADCASTI128 (sieve_nibbles+64)(BX), Y4
	VBROADCASTI128 (sieve_nibbles+80)(BX), Y5
	MOVL           $0x0f, AX
	VMOVD          AX, X6
	VPBROADCASTB   X6, Y6

	MOVQ (sieve_offsets+8)(BX), R8
	MOVQ (sieve_offsets+16)(BX), R9
	ADDQ SI, R8
	ADDQ SI, R9
	LEAQ -32(DX), R10 // the last position at which a vector fits
	XORL AX, AX

vector:
	PROBE(SI, Y0, Y1, Y7)
	PROBE(R8, Y2, Y3, Y8)
	PROBE(R9, Y4, Y5, Y9)
	VPAND  Y8, Y7, Y7
	VPTEST Y9, Y7
	JNZ    found
	ADDQ   $32, AX
	CMPQ   AX, R10
	JLE    vector
	CMPQ   AX, DX
	JEQ    done

	// The last vector overlaps the one before it.
	MOVQ R10, AX
	JMP  vector

found:
	VPAND     Y9, Y7, Y7
	VPXOR     Y8, Y8, Y8
	VPCMPEQB  Y8, Y7, Y7
	VPMOVMSKB Y7, CX
	NOTL      CX
	BSFL      CX, CX
	ADDQ      CX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
