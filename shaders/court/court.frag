// The ground outdoors: a court of blue one-metre paving slabs, within a stone kerb, in a mown lawn.
#include "daylight.glsl"
#include "horizon.glsl"

uniform float court_radius, court_half_width;

const vec3 PAVING = vec3(0.052, 0.105, 0.185), KERB = vec3(0.52, 0.48, 0.41), LAWN = vec3(0.075, 0.15, 0.035);

void main() {
    vec2 coords = surface.position.xz, pixel_width = max(fwidth(coords), 0.012), slab = floor(coords);
    vec2 joints = max(1.0 - (0.5 - abs(coords - slab - 0.5)) / pixel_width, 0.0) * 0.012 / pixel_width;
    float softness = max(pixel_width.x, pixel_width.y), detail = max(1.0 - 3.0 * softness, 0.0);
    float variation = fract(dot(slab, vec2(0.7549, 0.5698)) + slab.x * slab.y * 0.137) - 0.5;
    vec3 colour = PAVING * (1.0 + detail * (0.1 * variation + 0.75 * max(joints.x, joints.y)));

    float outside = max(length(coords) - court_radius, abs(coords.x) - court_half_width);  // metres
    float stripe = clamp((abs(fract((coords.x + coords.y) * 0.22) - 0.5) - 0.25) / (0.02 + softness), -1.0, 1.0);
    colour = mix(colour, KERB, clamp(outside / softness + 0.5, 0.0, 1.0));
    colour = mix(colour, LAWN * (1.0 + 0.1 * stripe), clamp((outside - 0.3) / softness + 0.5, 0.0, 1.0));

    float sun = key_visibility(surface.position - key_direction * shadow_texel_size * 0.8, vec3(0.0));
    float fog = min(dot(surface.local.xz, surface.local.xz), 1.0);
    vec3 lit = colour * (sky_colour + key_colour * key_direction.y * sun);
    pixel = vec4(finish(mix(lit, HORIZON_COLOUR, fog * 4.0 / (1.0 + 3.0 * fog))), 1.0);
}
