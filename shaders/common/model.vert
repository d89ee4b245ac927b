// The vertex shader of every model that has no morph targets or textures.
#include "skinning.glsl"

void main() {
    skin_vertex(position, normal);
    gl_Position = view_projection * vec4(surface.position, 1.0);
}
