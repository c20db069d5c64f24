// What LLVM's C API lacks.
#include "codegen/bridge.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

LLVMValueRef bridge_intrinsic(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
    Intrinsic::ID id = Intrinsic::lookupIntrinsicID(name);
    SmallVector<Type *, 4> overloads;
    if (!id || !Intrinsic::getIntrinsicSignature(id, unwrap<FunctionType>(type), overloads))
        return nullptr;
    return wrap(Intrinsic::getOrInsertDeclaration(unwrap(module), id, overloads));
}

static void adopt(Module &module, const StringSet<> &names) {
    for (StringRef name : names.keys())
        if (GlobalValue *global = module.getNamedValue(name); global && !global->isDeclaration())
            global->setLinkage(GlobalValue::InternalLinkage);
}

void bridge_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
    std::unique_ptr<Module> source(unwrap(library));
    source->setTargetTriple(unwrap(module)->getTargetTriple());
    if (NamedMDNode *flags = source->getModuleFlagsMetadata())
        flags->eraseFromParent();
    SmallPtrSet<const Function *, 16> own;
    for (const Function &function : *unwrap(module))
        if (!function.isDeclaration())
            own.insert(&function);
    Linker::linkModules(*unwrap(module), std::move(source), Linker::LinkOnlyNeeded, adopt);
    for (Function &function : *unwrap(module)) {
        if (function.isDeclaration() || own.contains(&function))
            continue;
        for (const char *name : {"target-cpu", "target-features", "denormal-fp-math", "denormal-fp-math-f32"})
            function.removeFnAttr(name);
        if (!function.hasFnAttribute(Attribute::NoInline))
            function.addFnAttr(Attribute::AlwaysInline);
    }
}
