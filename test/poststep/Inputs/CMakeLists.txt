# The example, a shared library with -rdc and SASS alone, and a fat binary from CUDA and PTX.
cmake_minimum_required(VERSION 3.18)
project(client LANGUAGES CUDA)
enable_testing()
add_subdirectory(${EXAMPLE} example)

find_package(ptx2gcn 0.1 REQUIRED)
add_library(sum SHARED app.cu twice.cu)
target_compile_definitions(sum PRIVATE LIBRARY SPLIT)
set_target_properties(sum PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 86-real)
ptx2gcn_add_post_step(sum)
install(TARGETS sum DESTINATION lib)

ptx2gcn_add_fat_binary(kernels SOURCES twice.cu ../../driver/Inputs/three.ptx OUTPUT "gpu code/k.hipfb")
