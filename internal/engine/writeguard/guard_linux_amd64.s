#include "textflag.h"

#define SYS_write 1
#define SYS_exit_group 231
#define EIO 5
#define EFBIG 27
#define ENOSPC 28
#define EDQUOT 122
#define EX_IOERR 74
#define O_CREAT 0x40
#define O_DSYNC 0x1000

// guard is write(2) in the C calling convention, whose arguments are already where the kernel wants them.
TEXT guard<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVL  $SYS_write, AX
	SYSCALL
	TESTQ AX, AX
	JMI   failed
	RET

failed:
	CMPQ AX, $-ENOSPC
	JEQ  die
	CMPQ AX, $-EDQUOT
	JEQ  die
	CMPQ AX, $-EFBIG
	JEQ  die
	CMPQ AX, $-EIO
	JEQ  die

	// The rest are errors of pipes and sockets. libc tries again, and sets errno.
	MOVQ ·libcWrite(SB), AX
	JMP  AX

die:
	MOVL $2, DI
	MOVQ ·lastWords+0(SB), SI
	MOVQ ·lastWords+8(SB), DX
	MOVL $SYS_write, AX
	SYSCALL
	MOVL $EX_IOERR, DI
	MOVL $SYS_exit_group, AX
	SYSCALL
	RET

GLOBL ·guardedWrite(SB), RODATA, $8
DATA ·guardedWrite(SB)/8, $guard<>(SB)

// syncingOpen is open(2), with O_DSYNC for a new file of a skip index. An insert syncs its own.
TEXT syncingOpen<>(SB), NOSPLIT|NOFRAME, $0-0
	TESTL $O_CREAT, SI
	JEQ   open
	MOVQ  DI, R8                  // the path's next byte
	XORL  R9, R9                  // the eight before it
	MOVQ  $0x2f736b705f696478, R10 // "/skp_idx"
	MOVQ  $0x2f746d705f696e73, R11 // "/tmp_ins"

next:
	CMPB (R8), $0
	JEQ  open
	SHLQ $8, R9
	MOVB (R8), R9
	INCQ R8
	CMPQ R9, R11
	JEQ  open
	CMPQ R9, R10
	JNE  next
	ORL  $O_DSYNC, SI

open:
	MOVQ ·libcOpen(SB), R11
	JMP  R11

GLOBL ·guardedOpen(SB), RODATA, $8
DATA ·guardedOpen(SB)/8, $syncingOpen<>(SB)
