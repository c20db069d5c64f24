# An ordinary CUDA project, with the lines that give it AMD code.
#
#     cmake -B build -DCMAKE_PREFIX_PATH=PTX2GCN_FOLDER && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.18)
project(example LANGUAGES CUDA)

add_executable(app ../app.cu)
enable_testing()
add_test(NAME app COMMAND app)
install(TARGETS app)

find_package(ptx2gcn REQUIRED)
ptx2gcn_add_post_step(app ARCHS gfx942 gfx1100)
