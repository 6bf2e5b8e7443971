#include "textflag.h"

// func addBlocks(into, from *byte, size int)
TEXT ·addBlocks(SB), NOSPLIT, $0-24
	MOVQ into+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ size+16(FP), CX

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y2
	VMOVDQU 96(SI), Y3
	VPADDB  (DI), Y0, Y0
	VPADDB  32(DI), Y1, Y1
	VPADDB  64(DI), Y2, Y2
	VPADDB  96(DI), Y3, Y3
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	ADDQ    $128, SI
	ADDQ    $128, DI
	SUBQ    $128, CX
	JNZ     block
	VZEROUPPER
	RET
