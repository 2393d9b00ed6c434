#include "textflag.h"

#define SYS_write 1
#define SYS_exit_group 231
#define EIO 5
#define EFBIG 27
#define ENOSPC 28
#define EDQUOT 122
#define EX_IOERR 74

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
