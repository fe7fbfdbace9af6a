/* Usage: loop_llvm SOCKET BITCODE. A unit takes the module through -O2 to an object, as a JIT does.
 */
#include "tests/bench/slices.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

static LLVMMemoryBufferRef bitcode;
static LLVMTargetMachineRef machine;

static void compile(void)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMModuleRef module;
    LLVMMemoryBufferRef object;
    char *trouble;

    require(!LLVMParseBitcodeInContext2(context, bitcode, &module));
    require(!LLVMRunPasses(module, "default<O2>", machine, options));
    require(
        !LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &trouble, &object));
    LLVMDisposeMemoryBuffer(object);
    LLVMDisposeModule(module);
    LLVMDisposePassBuilderOptions(options);
    LLVMContextDispose(context);
}

static void compile_often(long times)
{
    while (times-- > 0)
        compile();
}

static LLVMTargetMachineRef create_machine(void)
{
    char *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target;
    char *trouble;

    require(!LLVMInitializeNativeTarget() && !LLVMInitializeNativeAsmPrinter());
    require(!LLVMGetTargetFromTriple(triple, &target, &trouble));
    return LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

int main(int argc, char **argv)
{
    char *trouble;

    require(argc == 3 && !LLVMCreateMemoryBufferWithContentsOfFile(argv[2], &bitcode, &trouble));
    machine = create_machine();
    serve_slices(argv[1], compile_often);
    return 0;
}
