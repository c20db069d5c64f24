// Texture and surface objects, whose handle is the address of their descriptor in device memory.
#pragma once

#include "runtime_stub/textures/texture.h"

// What the program asked for, kept to be read back.
typedef struct TextureRequest {
    bool is_surface;
    Resource resource;
    Sampling sampling;
    ResourceView view;
} TextureRequest;

Status texture_object_new(Context *context, const TextureRequest *request,
                          const TextureDescriptor *descriptor, char **handle);
// Gives NULL unless `handle` names a live object of that kind.
const TextureRequest *texture_object_find(const char *handle, bool is_surface);
// Work in flight may go on using it.
void texture_object_destroy(const char *handle);
