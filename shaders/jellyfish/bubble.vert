// A billboard for each bubble, at least a pixel in radius.
// Each has two texels: its position and size, then its velocity and opacity.
#include "procedural_grid.glsl"
#include "sea.glsl"

out vec2 corner, glint_offset;  // in radii
out float strength, softness;

const float RADIUS = 0.02;  // metres, at size 1

void main() {
    vec4 body = fetch_data(2 * grid_index()), motion = fetch_data(2 * grid_index() + 1);
    vec4 centre = view_projection * vec4(body.xyz, 1.0);
    float true_pixels = RADIUS * body.w * sqrt(body.w) / metres_per_pixel(centre);
    float pixels = max(true_pixels, 1.0);
    vec2 drift = (view_projection * vec4(motion.xyz, 0.0)).xy * vec2(resolution.x / resolution.y, 1.0);
    glint_offset = vec2(-0.2, 0.15) + 0.45 * drift / (0.9 + length(drift));
    float twinkle = 0.5 + 0.5 * fast_sin_turns(0.31 * time + 0.618 * float(grid_index()));
    twinkle *= twinkle;
    strength = motion.w * true_pixels / pixels * transmittance(body.xyz).g * (0.7 + 0.9 * twinkle * twinkle)
        * smoothstep(0.0, 7.0, body.y) * (1.0 - smoothstep(12.0, 14.0, body.y)) * smoothstep(1.0, 3.0, centre.w);
    softness = 1.0 / pixels;
    corner = (grid_uv() * 2.0 - 1.0) * (1.0 + 0.5 * softness);
    gl_Position = billboard_corner(centre, corner, pixels * step(0.02, strength));
}
