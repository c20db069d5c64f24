// Each block sorts its share of the keys, one key a thread, in dynamic shared memory.
extern "C" __global__ void bitonic_sort(unsigned *keys) {
    extern __shared__ unsigned staged[];
    unsigned self = threadIdx.x;
    keys += blockIdx.x * blockDim.x;
    staged[self] = keys[self];
    __syncthreads();
    for (unsigned run = 2; run <= blockDim.x; run *= 2) {
        for (unsigned distance = run / 2; distance; distance /= 2) {
            unsigned partner = self ^ distance;
            if (partner > self) {
                unsigned low = staged[self], high = staged[partner];
                bool ascending = !(self & run);
                if ((low > high) == ascending) {
                    staged[self] = high;
                    staged[partner] = low;
                }
            }
            __syncthreads();
        }
    }
    keys[self] = staged[self];
}
