// A large compiler input: CUB's device-wide algorithms, on other types than Thrust's input uses.
#include <cub/cub.cuh>

struct Positive {
    __device__ bool operator()(float value) const {
        return value > 0;
    }
};

void instantiate(void *work, size_t &bytes, int count, unsigned char *pixels, int *offsets, float *floats,
                 double *doubles, unsigned long long *wide) {
    cub::DeviceRadixSort::SortKeys(work, bytes, wide, wide, count);
    cub::DeviceScan::ExclusiveSum(work, bytes, doubles, doubles, count);
    cub::DeviceReduce::Max(work, bytes, floats, floats, count);
    cub::DeviceSegmentedReduce::Sum(work, bytes, doubles, doubles, count, offsets, offsets + 1);
    cub::DeviceSelect::If(work, bytes, floats, floats, offsets, count, Positive());
    cub::DeviceHistogram::HistogramEven(work, bytes, pixels, offsets, 257, 0, 256, count);
    cub::DeviceRunLengthEncode::Encode(work, bytes, offsets, offsets, offsets, offsets, count);
    cub::DeviceAdjacentDifference::SubtractLeftCopy(work, bytes, floats, floats, count);
}
