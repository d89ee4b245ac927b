// Clear flesh that is densest where it is seen edge on, with its species' markings and a glowing margin.
#include "glow.glsl"
#include "sea.glsl"

in vec3 position, normal, reaching;
in vec2 place;
flat in vec3 skin, marking, margin, traits;
flat in vec4 patterns;
out vec4 pixel;

// 1 at no distance, and falling away over `width`.
float line(float off, float width) {
    float share = min(abs(off) / width, 1.0);
    return 1.0 - share * share * (3.0 - 2.0 * share);
}

float markings(float down) {
    float ray = fract(place.x * traits.x) - 0.5;
    float stripes = line(ray, 0.1 + 0.3 * down) * smoothstep(0.1, 0.3, down) * smoothstep(1.0, 0.75, down);
    vec2 petal = vec2((fract(place.x * 4.0) - 0.5) * 1.57 * down, down - 0.25);
    float clover = line(length(petal) - 0.12, 0.06) * smoothstep(-0.14, -0.04, petal.y);
    float rings = down * 13.0;
    vec2 cell = vec2(fract(place.x * floor(rings + 1.0) * 4.0 + 0.37 * floor(rings)), fract(rings)) - 0.5;
    float spots = line(length(cell), 0.2 + 0.14 * wave(3.0 * place.x + 4.1 * down)) * smoothstep(0.95, 0.7, down);
    float canals = line((fract(place.x * traits.x * 2.0) - 0.5) * down, 0.09) * smoothstep(0.2, 0.45, down);
    return dot(patterns, vec4(0.85 * stripes, 1.3 * clover, spots, 0.4 * canals));
}

void main() {
    vec3 outward = normalize(normal), view = normalize(eye - position);
    float down = place.y, facing = dot(outward, view), grazing = 1.0 - abs(facing);
    float rim = grazing * grazing, pattern = markings(down), near_side = facing > 0.0 ? 1.0 : 0.6;
    float crown = max(1.0 - 2.2 * down, 0.0), lit = max(outward.y, 0.0);
    float hem = line(down - 0.975, 0.03) * (0.55 + 0.45 * wave(place.x * traits.x * 2.0));

    vec3 light = mix(skin * (0.2 + 0.9 * rim + 0.5 * crown + 0.25 * lit), marking * 0.8, min(pattern, 1.0));
    light += margin * (3.0 * hem + 0.7 * rim * rim * rim) * (0.7 + traits.z);
    light *= 0.8 + 0.5 * traits.z;
#if HDR
    light += SUNLIGHT * daylight * lit * (0.45 * caustics(position.xz * 2.6) + 0.5 * rim);
#else
    light += SUNLIGHT * daylight * lit * (0.1 + 0.5 * rim);
#endif
    float density = 0.2 + 0.2 * patterns.x + 0.5 * rim + 0.2 * crown + 0.45 * pattern + hem;
    float edge = smoothstep(0.0, 2.0 * fwidth(facing), abs(facing)) * smoothstep(1.0, 0.985, down);
    pixel = glow(light * reaching, 0.6, min(density, 0.95) * near_side * traits.y * edge);
}
