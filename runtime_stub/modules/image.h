// What a program may hand over as a module: a code object, a fat binary, one of NVIDIA's containers, or PTX
// text.
#pragma once

#include "runtime_stub/modules/jit.h"

// Finds how long the image at `pointer` is, reading only mapped memory. The result may lie elsewhere: it is
// the post-step's fat binary if the program has one for this container.
Status image_measure(const void *pointer, JitOptions options, Image *image);

// Gives the code object for `device`, which the caller frees.
Status image_code(Image image, const Device *device, JitOptions options, Image *code);

// Says that none of `targets` runs on `device`, and which flag to add.
Status image_refuse_targets(const char *targets, const Device *device, JitOptions options);
// Says that `what` cannot be loaded because of `problem`.
Status image_refuse_damaged(const char *what, const char *problem, JitOptions options);
