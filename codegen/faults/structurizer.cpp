// Guards against faults in the passes with which LLVM 22 makes control flow structured.
#include "codegen/faults/structurizer.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace {

// Making a loop reducible goes wrong where one block branches to two of the loop's entries: the phis of both
// move, although only one edge does. So phis wait in stack slots until that is done.
class EntryGuard : public FunctionPass {
    static inline char id;

    static bool demote_phis(Function &function) {
        for (BasicBlock &block : function)
            for (PHINode &phi : make_early_inc_range(block.phis()))
                DemotePHIToStack(&phi);
        return true;
    }

  public:
    EntryGuard() : FunctionPass(id) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.addRequired<CycleInfoWrapperPass>();
    }

    bool runOnFunction(Function &function) override {
        for (Cycle *outermost : getAnalysis<CycleInfoWrapperPass>().getResult().toplevel_cycles())
            for (Cycle *cycle : depth_first(outermost))
                if (!cycle->isReducible())
                    return demote_phis(function);
        return false;
    }
};

// A cast folds away sooner, but an aggregate has none.
Value *copy_at_end(Instruction *value) {
    BasicBlock::iterator end = value->getParent()->getTerminator()->getIterator();
    if (value->getType()->isAggregateType())
        return new FreezeInst(value, "", end);
    return new BitCastInst(value, value->getType(), "", end);
}

// The structurizer hoists a phi's incoming value out of its block if that costs nothing, and may then give
// the phi another path's value. It leaves alone a copy whose operand is in the block too.
class HoistGuard : public FunctionPass {
    static inline char id;

  public:
    HoistGuard() : FunctionPass(id) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.addRequired<TargetTransformInfoWrapperPass>();
        usage.setPreservesCFG();
    }

    bool runOnFunction(Function &function) override {
        const TargetTransformInfo &costs = getAnalysis<TargetTransformInfoWrapperPass>().getTTI(function);
        bool changed = false;
        for (BasicBlock &block : function) {
            BasicBlock *next = block.getSingleSuccessor();
            if (!next)
                continue;
            for (PHINode &phi : next->phis()) {
                auto *value = dyn_cast<Instruction>(phi.getIncomingValueForBlock(&block));
                if (!value || value->getParent() != &block || isa<PHINode>(value) ||
                    costs.getInstructionCost(value, TargetTransformInfo::TCK_Latency) != 0)
                    continue;
                phi.setIncomingValueForBlock(&block, copy_at_end(value));
                changed = true;
            }
        }
        return changed;
    }
};

} // namespace

Pass *structurizer_guard_before(StringRef name) {
    if (name == "fix-irreducible")
        return new EntryGuard();
    if (name == "unify-loop-exits")
        return createPromoteMemoryToRegisterPass();
    if (name == "structurizecfg")
        return new HoistGuard();
    return nullptr;
}
