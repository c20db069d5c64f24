// Thrust and device-wide CUB, which pick their kernels from what the runtime says of the device.
// RUN: %check-program %t %nvcc %s
// RUN: %if thorough %{ %check-program %t.clang %clang-cuda %s %}
#include "Inputs/expect.h"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <map>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

typedef std::vector<int> Host;
typedef thrust::device_vector<int> Device;

static Host on_host(const Device &values, size_t count) {
    Host copy(count);
    thrust::copy_n(values.begin(), count, copy.begin());
    return copy;
}

int main() {
    const int count = 30011; // many blocks, and a ragged last one
    Host input(count), sums(count);
    unsigned state = 1;
    std::map<int, int> totals;
    for (int &value : input) {
        value = (int)((state = state * 1664525 + 1013904223) >> 22) - 500;
        totals[value] += value;
    }
    Host sorted = input;
    std::sort(sorted.begin(), sorted.end());
    std::partial_sum(input.begin(), input.end(), sums.begin());

    Device values(input.begin(), input.end()), output(count), keys(count);
    thrust::inclusive_scan(values.begin(), values.end(), output.begin());
    TRUE(on_host(output, count) == sums);

    int *from = thrust::raw_pointer_cast(values.data()), *to = thrust::raw_pointer_cast(output.data());
    size_t sort_bytes = 0, scan_bytes = 0;
    void *scratch;
    OK(cub::DeviceRadixSort::SortKeys(nullptr, sort_bytes, from, to, count));
    OK(cub::DeviceScan::InclusiveSum(nullptr, scan_bytes, from, to, count));
    OK(cudaMalloc(&scratch, std::max(sort_bytes, scan_bytes)));
    OK(cub::DeviceRadixSort::SortKeys(scratch, sort_bytes, from, to, count));
    TRUE(on_host(output, count) == sorted);
    OK(cub::DeviceScan::InclusiveSum(scratch, scan_bytes, from, to, count));
    TRUE(on_host(output, count) == sums);

    thrust::sort(values.begin(), values.end());
    TRUE(on_host(values, count) == sorted);
    size_t groups =
        thrust::reduce_by_key(values.begin(), values.end(), values.begin(), keys.begin(), output.begin()).first -
        keys.begin();
    Host group_keys = on_host(keys, groups), group_totals = on_host(output, groups);
    EXPECT(groups, totals.size());
    for (size_t group = 0; group < groups; group++)
        EXPECT(group_totals[group], totals[group_keys[group]]);
    return finish();
}
