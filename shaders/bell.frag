// Clear flesh that is densest where it is seen edge on, with its species' markings and a glowing margin.
#include "glow.glsl"
#include "sea.glsl"

in vec3 position, normal, reaching;
in vec2 place;
flat in vec3 skin, marking, margin, traits;
flat in vec4 patterns;
flat in vec3 core;  // the middle of the glow inside it
flat in float core_radius;
out vec4 pixel;

// 1 at no distance, and falling away over `width`.
float line(float off, float width) {
    float share = min(abs(off) / width, 1.0);
    return 1.0 - share * share * (3.0 - 2.0 * share);
}

float markings(float down) {
    float ray = fract(place.x * traits.x) - 0.5;
    float stripes = line(ray, 0.1 + 0.3 * down) * smoothstep(0.1, 0.3, down) * (1.0 - smoothstep(0.75, 1.0, down));
    vec2 petal = vec2((fract(place.x * 4.0) - 0.5) * 1.57 * down, down - 0.25);
    float clover = line(length(petal) - 0.12, 0.06) * smoothstep(-0.14, -0.04, petal.y);
    float rings = down * 13.0;
    vec2 cell = vec2(fract(place.x * floor(rings + 1.0) * 4.0 + 0.37 * floor(rings)), fract(rings)) - 0.5;
    float spots = line(length(cell), 0.2 + 0.14 * wave(3.0 * place.x + 4.1 * down))
        * (1.0 - smoothstep(0.7, 0.95, down));
    float canals = line((fract(place.x * traits.x * 2.0) - 0.5) * down, 0.09) * smoothstep(0.2, 0.45, down);
    return dot(patterns, vec4(0.85 * stripes, 1.3 * clover, spots, 0.4 * canals));
}

void main() {
    vec3 outward = normalize(normal), view = normalize(eye - position);
    float down = place.y, facing = dot(outward, view), grazing = 1.0 - abs(facing);
    float rim = grazing * grazing, pattern = min(markings(down), 1.0), near_side = facing > 0.0 ? 1.0 : 0.5;
    float lit = max(outward.y, 0.0), heart = line(length(cross(core - position, view)), 0.8 * core_radius);
    float hem = line(down - 0.975, 0.03) * (0.55 + 0.45 * wave(place.x * traits.x * 2.0));
    // The wall's inside, seen through it.
    float inner = line(grazing - 0.62, 0.1) * (1.0 - smoothstep(0.6, 0.95, down));

    vec3 light = mix(skin * (0.3 + 1.7 * rim + 0.4 * lit + 0.25 * inner), 1.2 * marking, pattern);
    light += mix(skin, margin, 0.7) * 1.5 * heart * (1.0 - 0.8 * pattern);
    light += margin * (3.5 * hem + 0.9 * rim * rim * rim) * (0.7 + traits.z);
    light *= 0.8 + 0.6 * traits.z;
#if HDR
    light += mix(SUNLIGHT, margin, 0.6) * daylight * lit * (0.9 * (1.0 - 0.7 * pattern) * caustics(position.xz * 4.5) + 0.4 * rim);
#else
    light += mix(SUNLIGHT, margin, 0.6) * daylight * lit * (0.08 + 0.4 * rim);
#endif
    float edge = smoothstep(0.0, 2.0 * fwidth(facing), abs(facing)) * (1.0 - smoothstep(0.985, 1.0, down));
    float density = 0.13 + 0.1 * patterns.x + 0.65 * rim + 0.26 * heart + 0.42 * pattern + 0.14 * inner + hem;
    pixel = glow(light * reaching * near_side, 0.5, min(density, 0.92) * traits.y * edge);
}
