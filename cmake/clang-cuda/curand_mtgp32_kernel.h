/* clang's CUDA mode includes this cuRAND header, which a toolkit without cuRAND lacks. */
