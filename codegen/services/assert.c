// __assertfail: records the failure for the host, and stops the kernel.
#include "abi/output.h"
#include "codegen/services/launch_block.h"

// About a millisecond, in which other waves may report their failures too.
enum { GRACE_SLEEPS = 256, LONGEST_SLEEP = 127 };

// Gives the text's new length.
INLINE uint32_t append_string(GLOBAL FailedAssertion *failure, uint32_t length, const uint8_t *string) {
    uint8_t c = 1;
#pragma nounroll
    for (uint32_t i = 0; c && length < MAX_ASSERTION_TEXT; i++)
        failure->text[length++] = (char)(c = character_of(string, i));
    return length;
}

void ptx2gcn_assertfail(const uint8_t *condition, const uint8_t *file, uint32_t line, const uint8_t *function,
                        uint64_t character_size) {
    (void)character_size;
    GLOBAL FailedAssertions *failures = (GLOBAL FailedAssertions *)launch_block()->assert_record;
    uint32_t index = __atomic_fetch_add(&failures->count, 1, __ATOMIC_RELAXED);
    if (index < MAX_FAILED_ASSERTIONS) {
        GLOBAL FailedAssertion *failure = &failures->table[index];
        failure->line = line;
        failure->block[0] =
            __builtin_amdgcn_workgroup_id_x() + HIDDEN_ARGUMENT(uint32_t, HIDDEN_BLOCK_OFFSET);
        failure->block[1] = __builtin_amdgcn_workgroup_id_y();
        failure->block[2] = __builtin_amdgcn_workgroup_id_z();
        failure->thread[0] = __builtin_amdgcn_workitem_id_x();
        failure->thread[1] = __builtin_amdgcn_workitem_id_y();
        failure->thread[2] = __builtin_amdgcn_workitem_id_z();
        uint32_t length = append_string(failure, 0, file);
        length = append_string(failure, length, condition);
        append_string(failure, length, function);
        __atomic_store_n(&failure->is_whole, true, __ATOMIC_RELEASE);
    }
#pragma nounroll
    for (unsigned i = 0; i < GRACE_SLEEPS; i++)
        __builtin_amdgcn_s_sleep(LONGEST_SLEEP);
    __builtin_trap();
}
