#include "textflag.h"

// func addBlocks(into, from *byte, size int)
TEXT ·addBlocks(SB), NOSPLIT, $0-24
	MOVD into+0(FP), R0
	MOVD from+8(FP), R1
	MOVD size+16(FP), R2

halfBlock:
	VLD1   (R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]
	VADD   V4.B16, V0.B16, V0.B16
	VADD   V5.B16, V1.B16, V1.B16
	VADD   V6.B16, V2.B16, V2.B16
	VADD   V7.B16, V3.B16, V3.B16
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	SUBS   $64, R2
	BNE    halfBlock
	RET
