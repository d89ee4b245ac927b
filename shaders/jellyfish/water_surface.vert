// The water's surface from below: a square above the eye, as wide as can be seen.
#include "procedural_grid.glsl"
#include "sea.glsl"

out vec3 offset;  // from the eye

void main() {
    float depth = max(SURFACE_HEIGHT - eye.y, 0.0);
    offset = vec3((grid_uv() * 2.0 - 1.0) * 2.8, 1.0).xzy * depth;
    gl_Position = view_projection * vec4(eye + offset, 1.0);
}
