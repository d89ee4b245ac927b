// Marine snow: stateless particles that sink and sway. Those near the eye are out of focus.
#include "procedural_grid.glsl"
#include "sea.glsl"

out vec2 corner;
out float strength;

void main() {
    float seed = float(grid_index());
    vec3 fraction = fract(seed * vec3(0.8191725, 0.6710436, 0.5497005) + 0.13 * hash(seed));
    fraction.y = fract(fraction.y - time * (0.002 + 0.003 * hash(seed + 0.3)));
    vec3 position = (fraction - vec3(0.5, 0.0, 0.5)) * vec3(20.0, 14.0, 20.0)
        + 0.3 * sin(0.2 * time + seed * vec3(1, 2, 3));
    vec4 centre = view_projection * vec4(position, 1.0);
    float sharp_pixels = (0.006 + 0.008 * hash(seed + 0.6)) / metres_per_pixel(centre);
    float pixels = max(sharp_pixels + 0.02 * resolution.y * max(6.0 / max(centre.w, 2.0) - 0.7, 0.0), 1.2);
    strength = (0.03 + sharp_pixels * sharp_pixels / (pixels * pixels)) * smoothstep(2.0, 3.5, centre.w)
        * transmittance(position).g * smoothstep(0.0, 0.35, fraction.y) * (1.0 - smoothstep(0.9, 1.0, fraction.y));
    corner = grid_uv() * 2.0 - 1.0;
    gl_Position = billboard_corner(centre, corner, pixels * step(2.0, centre.w));
}
