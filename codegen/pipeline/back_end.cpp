// LLVM's back end, less the passes that do nothing for our code. Its C API cannot leave a pass out.
#include "codegen/pipeline/back_end.h"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/faults/machine_passes.h"
#include "codegen/faults/structurizer.h"

using namespace llvm;

struct Analyses {
    const UniformityInfo &uniformity;
    const CycleInfo &cycles;
};

namespace {

// By the names that `llc -debug-pass=Arguments` prints.
const char *const skipped_passes[] = {
    // For languages, sanitisers and features that we never emit. Each would still ask for its analyses.
    "amdgpu-remove-incompatible-functions",
    "amdgpu-printf-runtime-binding",
    "amdgpu-lower-ctor-dtor",
    "amdgpu-image-intrinsic-opt",
    "expand-variadics",
    "amdgpu-always-inline",
    "always-inline",
    "amdgpu-export-kernel-runtime-handles",
    "amdgpu-lower-exec-sync",
    "amdgpu-sw-lower-lds",
    "amdgpu-lower-module-lds",
    "mergeicmps",
    "expand-memcmp",
    "replace-with-veclib",
    "partially-inline-libcalls",
    "post-inline-ee-instrument",
    "scalarize-masked-mem-intrin",
    "amdgpu-preload-kernel-arguments",
    "amdgpu-lower-buffer-fat-pointers",
    "lowerinvoke",
    "objc-arc-contract",
    "callbrprepare",
    "safe-stack",
    "stack-protector",
    "amdgpu-nsa-reassign",
    "removeredundantdebugvalues",
    "fixup-statepoint-caller-saved",
    "fentry-insert",
    "xray-instrumentation",
    "patchable-function",
    "remove-loads-into-fake-uses",
    "livedebugvalues",
    "machine-sanmd",
    "stack-frame-layout",
    // They change next to nothing in what we emit.
    "amdgpu-perf-hint",
    "amdgpu-uniform-intrinsic-combine",
    "consthoist",
    "early-tailduplication",
    "flattencfg",
    "shrink-wrap",
    "stack-coloring",
    // It can lose a vector's element that is undefined on another path. Hazards are still kept apart later.
    "si-form-memory-clauses",
};

// These clear a table of all physical registers for each block, and save little in most kernels.
const char *const passes_for_few_blocks[] = {"livevars", "si-opt-vgpr-liverange"};
const size_t MANY_BLOCKS = 128;

// Hands each function to C, with LLVM's knowledge of which values differ between lanes.
class LateRewriter : public FunctionPass {
    static inline char id;
    const BackEndJob &job;

  public:
    explicit LateRewriter(const BackEndJob &job) : FunctionPass(id), job(job) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.addRequired<UniformityInfoWrapperPass>().addRequired<CycleInfoWrapperPass>();
    }

    bool runOnFunction(Function &function) override {
        Analyses analyses{getAnalysis<UniformityInfoWrapperPass>().getUniformityInfo(),
                          getAnalysis<CycleInfoWrapperPass>().getResult()};
        job.rewrite(job.context, wrap(&function), &analyses);
        return true;
    }
};

// Notes whether a kernel spilled registers to scratch memory.
class SpillDetector : public MachineFunctionPass {
    static inline char id;
    bool &spilled;

  public:
    explicit SpillDetector(bool &spilled) : MachineFunctionPass(id), spilled(spilled) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override {
        const MachineFrameInfo &frame = function.getFrameInfo();
        if (function.getFunction().getCallingConv() == CallingConv::AMDGPU_KERNEL)
            for (int i = 0; i < frame.getObjectIndexEnd(); i++)
                spilled |= !frame.isDeadObjectIndex(i) && frame.isSpillSlotObjectIndex(i);
        return false;
    }
};

// Hands each function to a hook, which must keep its blocks.
class HookRunner : public FunctionPass {
    static inline char id;
    const Hook &hook;
    void *context;

  public:
    HookRunner(const Hook &hook, void *context) : FunctionPass(id), hook(hook), context(context) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.setPreservesCFG();
    }

    bool runOnFunction(Function &function) override {
        hook.run(context, wrap(&function));
        return true;
    }
};

class FilteringPassManager : public legacy::PassManager {
    BackEndJob &job;
    bool has_many_blocks;

    bool skips(StringRef name) const {
        return is_contained(skipped_passes, name) || (name == "early-machinelicm" && job.keeps_invariants) ||
               (has_many_blocks && !job.needs_liveness && is_contained(passes_for_few_blocks, name));
    }

  public:
    FilteringPassManager(BackEndJob &job, const Module &module)
        : job(job),
          has_many_blocks(any_of(module, [](const Function &f) { return f.size() > MANY_BLOCKS; })) {
    }

    void add(Pass *pass) override {
        const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
        StringRef name = info ? info->getPassArgument() : "";
        if (name == "sink" && job.rewrite)
            legacy::PassManager::add(new LateRewriter(job));
        for (const Hook *hook = job.hooks; hook->pass; hook++)
            if (name == hook->pass)
                legacy::PassManager::add(new HookRunner(*hook, job.context));
        for (Pass *guard : {structurizer_guard_before(name), machine_guard_before(name)})
            if (guard)
                legacy::PassManager::add(guard);
        if (name == "branch-relaxation")
            legacy::PassManager::add(new SpillDetector(job.spilled));
        if (skips(name))
            delete pass;
        else
            legacy::PassManager::add(pass);
    }
};

} // namespace

bool is_uniform(const Analyses *analyses, LLVMValueRef value) {
    return analyses->uniformity.isUniform(unwrap(value));
}

unsigned loop_depth(const Analyses *analyses, LLVMValueRef instruction) {
    return analyses->cycles.getCycleDepth(unwrap<Instruction>(instruction)->getParent());
}

LLVMMemoryBufferRef run_back_end(LLVMTargetMachineRef machine, LLVMModuleRef module, BackEndJob *job) {
    SmallVector<char, 0> bytes;
    raw_svector_ostream stream(bytes);
    {
        FilteringPassManager passes(*job, *unwrap(module));
        auto *target = reinterpret_cast<TargetMachine *>(machine);
        auto type = job->kind == LLVMObjectFile ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
        if (target->addPassesToEmitFile(passes, stream, nullptr, type))
            report_fatal_error("the target cannot emit this kind of file");
        passes.run(*unwrap(module));
    }
    return wrap(new SmallVectorMemoryBuffer(std::move(bytes), false));
}
