// Fills the picture. At low quality the water's light is worked out here, on a coarse grid.
#include "sheet.glsl"
#include "sea.glsl"

out vec3 seen;  // a direction, or at low quality its light

void main() {
    gl_Position = vec4(sheet_place() * 2.0 - 1.0, 0.999999, 1.0);
    mat4 rows = transpose(view_projection);
    seen = rows[3].xyz + gl_Position.x * rows[0].xyz / dot(rows[0].xyz, rows[0].xyz)
        + gl_Position.y * rows[1].xyz / dot(rows[1].xyz, rows[1].xyz);
#if !HDR
    seen = open_water(normalize(seen));
#endif
}
