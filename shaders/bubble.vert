// Two texels for each bubble: its position and size, then its velocity and opacity.
#include "sheet.glsl"
#include "sea.glsl"

out vec2 corner, highlight;  // in radii
out float strength, softness;

const float RADIUS = 0.02;  // metres, at size 1

void main() {
    vec4 body = texel(2 * sheet_copy()), motion = texel(2 * sheet_copy() + 1);
    vec4 centre = view_projection * vec4(body.xyz, 1.0);
    float true_pixels = RADIUS * body.w * sqrt(body.w) / pixel_size(centre), pixels = max(true_pixels, 1.0);
    vec2 drift = (view_projection * vec4(motion.xyz, 0.0)).xy * vec2(resolution.x / resolution.y, 1.0);
    highlight = vec2(-0.2, 0.15) + 0.45 * drift / (0.9 + length(drift));
    float glint = 0.5 + 0.5 * wave(0.31 * time + 0.618 * float(sheet_copy()));
    glint *= glint;
    strength = motion.w * true_pixels / pixels * clarity(body.xyz).g * (0.7 + 0.9 * glint * glint)
        * smoothstep(0.0, 7.0, body.y) * (1.0 - smoothstep(12.0, 14.0, body.y)) * smoothstep(1.0, 3.0, centre.w);
    softness = 1.0 / pixels;
    corner = (sheet_place() * 2.0 - 1.0) * (1.0 + 0.5 * softness);
    gl_Position = sprite(centre, corner, pixels * step(0.02, strength));
}
