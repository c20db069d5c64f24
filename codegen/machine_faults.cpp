// Guards against faults in LLVM 22's passes on machine instructions. AMDGPU's headers are not installed, so
// instructions are known by name.
#include "codegen/machine_faults.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

using namespace llvm;

namespace {

const TargetInstrInfo &table_of(const MachineInstr &instruction) {
    return *instruction.getMF()->getSubtarget().getInstrInfo();
}

StringRef name_of(const MachineInstr &instruction) {
    return table_of(instruction).getName(instruction.getOpcode());
}

MachineInstrBuilder add_after(MachineInstr &instruction, unsigned opcode, Register result) {
    return BuildMI(*instruction.getParent(), std::next(instruction.getIterator()), instruction.getDebugLoc(),
                   table_of(instruction).get(opcode), result);
}

// A 16-bit arithmetic shift by 8 folds into its user as a byte's extension to all 32 bits. The hardware reads
// four bits of the amount, so 24 does the same and is left alone.
void guard_byte_shift(MachineInstr &shift) {
    if (MachineOperand &amount = shift.getOperand(1); amount.isImm() && amount.getImm() == 8)
        amount.setImm(24);
}

// In an integer instruction with reversed operands, the hardware applies DPP to the other operand than LLVM
// thinks. And LLVM swaps a DPP instruction's operands to fold a constant. Nothing folds into a copy.
void guard_lane_move(MachineInstr &move) {
    MachineRegisterInfo &registers = move.getMF()->getRegInfo();
    Register result = move.getOperand(0).getReg();
    auto may_reverse = [](const MachineInstr &user) {
        StringRef name = name_of(user);
        return (name.starts_with("V_SUB") || name.contains("REV_")) && !name.contains("_F");
    };
    const MachineInstr *source = registers.getVRegDef(move.getOperand(2).getReg());
    if (none_of(registers.use_nodbg_instructions(result), may_reverse) &&
        !(source && source->isMoveImmediate()))
        return;
    Register moved = registers.cloneVirtualRegister(result);
    move.getOperand(0).setReg(moved);
    add_after(move, TargetOpcode::COPY, result).addReg(moved);
}

// The s_and of a branch's condition with exec is dropped even if its SCC is read. The search for it stops at
// any other write of the condition.
void guard_branch_mask(MachineInstr &mask) {
    const TargetRegisterInfo *registers = mask.getMF()->getSubtarget().getRegisterInfo();
    Register result = mask.getOperand(0).getReg();
    if (!mask.allImplicitDefsAreDead() && StringRef(registers->getName(result)).starts_with("VCC"))
        add_after(mask, TargetOpcode::KILL, result).addReg(result);
}

const struct Guard {
    StringRef pass, instruction; // the start of its name
    void (*run)(MachineInstr &instruction);
} guards[] = {
    {"si-peephole-sdwa", "V_ASHRREV_I16_e", guard_byte_shift},
    {"gcn-dpp-combine", "V_MOV_B32_dpp", guard_lane_move},
    {"si-pre-emit-peephole", "S_AND_B", guard_branch_mask},
};

class GuardRunner : public MachineFunctionPass {
    static inline char id;
    const Guard &guard;

  public:
    explicit GuardRunner(const Guard &guard) : MachineFunctionPass(id), guard(guard) {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override {
        for (MachineBasicBlock &block : function)
            for (MachineInstr &instruction : block)
                if (name_of(instruction).starts_with(guard.instruction))
                    guard.run(instruction);
        return true;
    }
};

} // namespace

Pass *machine_guard_before(StringRef pass) {
    for (const Guard &guard : guards)
        if (guard.pass == pass)
            return new GuardRunner(guard);
    return nullptr;
}
