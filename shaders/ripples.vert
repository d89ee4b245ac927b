// The surface from below, as far as it can be seen.
#include "sheet.glsl"
#include "sea.glsl"

out vec3 offset;  // from the eye

void main() {
    float depth = max(SURFACE - eye.y, 0.0);
    offset = vec3((sheet_place() * 2.0 - 1.0) * 2.8, 1.0).xzy * depth;
    gl_Position = view_projection * vec4(eye + offset, 1.0);
}
