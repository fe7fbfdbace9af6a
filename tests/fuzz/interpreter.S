/* A seed: the least that passes for Python 3.MINOR, since a real one is too large to mutate. */

.macro symbol name, kind
    .globl \name
    .type \name, @\kind
\name:
.endm

    .text
symbol PyEval_EvalCode, function
symbol PyCode_NewWithPosOnlyArgs, function
symbol _PyEval_EvalFrameDefault, function
    .cfi_startproc
    test %edi, %edi
    jz cold_part
    ret
    .cfi_endproc
    .size _PyEval_EvalFrameDefault, . - _PyEval_EvalFrameDefault
cold_part:
    .cfi_startproc
    ret
    .cfi_endproc

    .data
symbol PyCode_Type, object
symbol Py_Version, object
    .byte 0xf0, 0, MINOR, 3
symbol _PyRuntime, object
    .ascii "xdebugpy"
    .fill 63, 8, 0

    .section .note.GNU-stack, "", @progbits
