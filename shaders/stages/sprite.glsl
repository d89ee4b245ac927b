// Helpers for the vertex shaders of the stages' particles, each of which is a quad that faces the viewer.
#include "procedural_grid.glsl"
#include "stage.glsl"

uniform vec3 eye;
uniform int sprite_count;

out vec2 corner;  // from -1 to 1 each way
out vec4 colour;  // linear light, and opacity

const float MIN_SPRITE_PIXELS = 1.1;  // from centre to edge; a smaller one would flicker as it moves

// Four independent pseudo-random numbers from 0 to 1.
vec4 random4(int seed) {
    uvec4 bits = uint(seed) * 4u + uvec4(1u, 2u, 3u, 4u);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    bits = (bits ^ (bits >> 12u)) * 0x297a2d39u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return vec4(bits >> 8u) / 16777216.0;
}

vec4 set_to_clip(vec3 point) {
    return view_projection * vec4(set_placement.xyz + set_placement.w * point, 1.0);
}

// Fades out what floats between the lens and the performers, where it would be large and could hide a face.
float clear_of_lens(vec3 point) {
    vec3 set_eye = to_set(eye);
    float subject = distance(set_eye, vec3(follow_spot.x, 1.0, follow_spot.y));
    return smoothstep(0.0, 1.0, distance(set_eye, point) - clamp(0.6 * subject, 1.6, 5.0));
}

// Emits this vertex of a sprite at `centre` in set space, turned by `angle` in the picture. `half_size` is in the
// world's metres. A sprite that is too small grows and dims, and one that cannot be seen is dropped.
void emit_sprite(vec3 centre, vec2 half_size, float angle, vec3 light, float opacity) {
    vec4 clip = set_to_clip(centre);
    vec2 pixels = half_size / abs(metres_per_pixel(clip)), drawn = max(pixels, MIN_SPRITE_PIXELS);
    corner = 2.0 * grid_uv() - 1.0;
    colour = vec4(light, opacity * pixels.x * pixels.y / (drawn.x * drawn.y));
    vec2 offset = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (corner * drawn);
    gl_Position = billboard_corner(clip, offset, step(0.004, opacity));
}

// Emits this vertex of a streak of light from `tail` to `head`, as a fast spark leaves in a photograph.
void emit_streak(vec3 tail, vec3 head, float radius, vec3 light, float opacity) {
    vec4 from = set_to_clip(tail), to = set_to_clip(head);
    vec2 pixels = (to.xy / to.w - from.xy / from.w) * resolution / 2.0 + 1e-4;
    // Beside the lens the projection blows up, so the streak is held to its true length.
    float span = min(length(pixels) * abs(metres_per_pixel(to)), set_placement.w * distance(tail, head));
    emit_sprite(0.5 * (tail + head), vec2(radius + 0.5 * span, radius), atan(pixels.y, pixels.x), light, opacity);
}
