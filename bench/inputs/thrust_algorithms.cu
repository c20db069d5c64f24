// A large compiler input and a whole program: Thrust's sort, scan, reductions, selection and merge.
#include <cstdio>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

struct Scramble {
    __host__ __device__ int operator()(int index) const {
        return (index * 2654435761u) >> 24;
    }
};

struct IsOdd {
    __host__ __device__ bool operator()(int value) const {
        return value & 1;
    }
};

struct ByLowBits {
    __host__ __device__ bool operator()(int a, int b) const {
        return (a & 15) < (b & 15);
    }
};

// With an argument, the program ends after its first kernel, so that start-up can be timed.
int main(int argc, char **) {
    const int count = 4096;
    thrust::device_vector<int> keys(count);
    if (argc > 1)
        return cudaDeviceSynchronize();

    thrust::device_vector<int> odd(count), merged(2 * count), distinct(count);
    thrust::device_vector<float> weights(count, 1.0f), totals(count);
    thrust::tabulate(keys.begin(), keys.end(), Scramble());
    thrust::stable_sort(keys.begin(), keys.end(), ByLowBits());
    thrust::sort_by_key(keys.begin(), keys.end(), weights.begin());
    auto groups =
        thrust::reduce_by_key(keys.begin(), keys.end(), weights.begin(), distinct.begin(), totals.begin());
    thrust::inclusive_scan(totals.begin(), groups.second, totals.begin());
    auto odd_end = thrust::copy_if(keys.begin(), keys.end(), odd.begin(), IsOdd());
    thrust::merge(keys.begin(), keys.end(), odd.begin(), odd_end, merged.begin());
    printf("%d %g\n", thrust::reduce(merged.begin(), merged.end()), float(*(groups.second - 1)));
}
