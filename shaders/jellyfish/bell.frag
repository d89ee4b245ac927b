// A jellyfish's bell: clear flesh that is densest where seen edge on, with its species' markings and a glowing margin.
#include "glow.glsl"
#include "sea.glsl"

in vec3 position, normal, attenuation;
in vec2 uv;
flat in vec3 base_colour, marking_colour, glow_colour, state;  // the last: lobes, opacity and contraction
flat in vec4 patterns;
flat in vec3 core;  // the middle of the glow inside it
flat in float core_radius;

// 1 at no distance, and falling smoothly to 0 at `width`.
float soft_line(float dist, float width) {
    float fraction = min(abs(dist) / width, 1.0);
    return 1.0 - fraction * fraction * (3.0 - 2.0 * fraction);
}

// The strength of the species' markings, from the apex (`down` = 0) to the margin (1).
float markings(float down) {
    float ray = fract(uv.x * state.x) - 0.5;
    float stripes = soft_line(ray, 0.1 + 0.3 * down) * smoothstep(0.1, 0.3, down)
        * (1.0 - smoothstep(0.75, 1.0, down));
    vec2 petal = vec2((fract(uv.x * 4.0) - 0.5) * 1.57 * down, down - 0.25);
    float clover = soft_line(length(petal) - 0.12, 0.06) * smoothstep(-0.14, -0.04, petal.y);
    float rings = down * 13.0;
    vec2 cell = vec2(fract(uv.x * floor(rings + 1.0) * 4.0 + 0.37 * floor(rings)), fract(rings)) - 0.5;
    float spots = soft_line(length(cell), 0.2 + 0.14 * fast_sin_turns(3.0 * uv.x + 4.1 * down))
        * (1.0 - smoothstep(0.7, 0.95, down));
    float canals = soft_line((fract(uv.x * state.x * 2.0) - 0.5) * down, 0.09) * smoothstep(0.2, 0.45, down);
    return dot(patterns, vec4(0.85 * stripes, 1.3 * clover, spots, 0.4 * canals));
}

void main() {
    vec3 outward = normalize(normal), view = normalize(eye - position);
    float down = uv.y, facing = dot(outward, view), grazing = 1.0 - abs(facing);
    float rim = grazing * grazing, pattern = min(markings(down), 1.0), near_side = facing > 0.0 ? 1.0 : 0.5;
    float lit = max(outward.y, 0.0);
    float core_glow = soft_line(length(cross(core - position, view)), 0.8 * core_radius);
    float hem = soft_line(down - 0.975, 0.03) * (0.55 + 0.45 * fast_sin_turns(uv.x * state.x * 2.0));
    // The inner surface of the bell, seen through the outer.
    float inner = soft_line(grazing - 0.62, 0.1) * (1.0 - smoothstep(0.6, 0.95, down));

    vec3 light = mix(base_colour * (0.3 + 1.7 * rim + 0.4 * lit + 0.25 * inner), 1.2 * marking_colour, pattern);
    light += mix(base_colour, glow_colour, 0.7) * 1.5 * core_glow * (1.0 - 0.8 * pattern);
    light += glow_colour * (3.5 * hem + 0.9 * rim * rim * rim) * (0.7 + state.z);
    light *= 0.8 + 0.6 * state.z;
#if HDR
    light += mix(SUNLIGHT, glow_colour, 0.6) * daylight * lit
        * (0.9 * (1.0 - 0.7 * pattern) * caustics(position.xz * 4.5) + 0.4 * rim);
#else
    light += mix(SUNLIGHT, glow_colour, 0.6) * daylight * lit * (0.08 + 0.4 * rim);
#endif
    float edge = smoothstep(0.0, 2.0 * fwidth(facing), abs(facing)) * (1.0 - smoothstep(0.985, 1.0, down));
    float density = 0.13 + 0.1 * patterns.x + 0.65 * rim + 0.26 * core_glow + 0.42 * pattern + 0.14 * inner + hem;
    pixel = emit(light * attenuation * near_side, 0.5, min(density, 0.92) * state.y * edge);
}
