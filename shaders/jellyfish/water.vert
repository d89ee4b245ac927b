// The open water, which fills the background. At low quality it is shaded here, at the vertices of a coarse grid.
#include "procedural_grid.glsl"
#include "sea.glsl"

out vec3 ray_or_light;  // the view ray, or at low quality the light along it

void main() {
    gl_Position = vec4(grid_uv() * 2.0 - 1.0, 0.999999, 1.0);
    mat4 rows = transpose(view_projection);
    ray_or_light = rows[3].xyz + gl_Position.x * rows[0].xyz / dot(rows[0].xyz, rows[0].xyz)
        + gl_Position.y * rows[1].xyz / dot(rows[1].xyz, rows[1].xyz);
#if !HDR
    ray_or_light = water_radiance(normalize(ray_or_light));
#endif
}
