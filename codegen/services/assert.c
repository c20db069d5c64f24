// __assertfail: records the failure for the host, and stops the kernel.
#include "abi/output.h"
#include "codegen/services/launch_block.h"

// About a millisecond, in which other waves may report their failures too.
enum { GRACE_SLEEPS = 256, LONGEST_SLEEP = 127 };

INLINE void put_strings(GLOBAL FailedAssertion *failure, const char *from, const char *second,
                        const char *third) {
    uint32_t ended = 0;
#pragma nounroll
    for (uint32_t length = 0; ended < 3 && length < MAX_ASSERTION_TEXT; length++) {
        char c = from ? *from : 0;
        failure->text[length] = c;
        ended += !c;
        from = c ? from + 1 : ended == 1 ? second : third;
    }
}

void ptx2gcn_assertfail(const char *condition, const char *file, uint32_t line, const char *function,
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
        put_strings(failure, file, condition, function);
        __atomic_store_n(&failure->is_whole, true, __ATOMIC_RELEASE);
    }
#pragma nounroll
    for (unsigned i = 0; i < GRACE_SLEEPS; i++)
        __builtin_amdgcn_s_sleep(LONGEST_SLEEP);
    __builtin_trap();
}
