/* One segment, with addresses equal to file offsets, so that the file is mapped as it is. */
PHDRS
{
    code PT_LOAD FILEHDR PHDRS FLAGS(5);
    note PT_NOTE;
    unwind PT_GNU_EH_FRAME;
}

SECTIONS
{
    . = SIZEOF_HEADERS;
    .note.gnu.build-id : { *(.note.gnu.build-id) } :code :note
    .text : { *(.text .text.* .rodata .rodata.*) } :code
    .eh_frame_hdr : { *(.eh_frame_hdr) } :code :unwind
    .eh_frame : { *(.eh_frame) } :code
    .data : { *(.data .data.* .bss .bss.* .got .got.*) }
    ASSERT(SIZEOF(.data) == 0, "the gate's only variables are in gate_memory")
    ASSERT(. <= 0x4000, "the gate has outgrown GATE_CODE_BYTES")
    gate_memory = 0x4000;
    /DISCARD/ : { *(.comment .note.* .llvm_addrsig) }
}
