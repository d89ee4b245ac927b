// The pastel set's glossy floor: a chequerboard round a disc, over which rings spread with the beat.
#include "stage_floor.glsl"
#include "pastel.glsl"

uniform vec4 rainbow;  // its z, the height of its centre, its inner radius and the width of a band

// What a ray from the floor sees: the sky, and the rainbow as a blur of its paints.
vec3 reflected_set(vec3 point, vec3 ray) {
    float reach = max(point.z - rainbow.x, 0.0) / max(-ray.z, 0.01), blur = 0.3 + 0.15 * reach;
    vec2 hit = point.xy + reach * ray.xy;
    float band = (length(vec2(hit.x, max(hit.y - rainbow.y, 0.0))) - rainbow.z) / rainbow.w;
    vec3 paint = mix(mix(paints[3], paints[0], coverage(1.5 - band, blur)), paints[2], coverage(3.0 - band, blur));
    return mix(pastel_sky(ray.y), paint, coverage(abs(band - 2.0) - 2.0, blur));
}

void main() {
    vec3 point = surface.local, ray = mirrored_ray();
    vec2 coords = vec2(point.x + point.z, point.x - point.z) / 2.4, blur = fwidth(coords) + 1e-5;
    vec2 squares = clamp((abs(fract(coords + 0.25) - 0.5) - 0.25) / blur, -0.5, 0.5);
    vec3 colour = mix(deep_paint(2), 0.08 + 0.62 * paints[2], 0.5 + 2.0 * squares.x * squares.y);

    float radius = length(point.xz), edge = fwidth(radius) + 1e-5;
    float ring = smooth_triangle(0.8 * radius - 0.25 * beats);
    float ripple = (0.08 + 0.1 * intensity + 0.25 * pulse) * coverage(0.7 - ring, 0.1 + 3.0 * edge);
    vec3 disc = (0.04 + mix(deep_paint(1), deep_paint(2), 0.25)) * (0.8 + 1.6 * ripple);
    colour = mix(mix(colour, vec3(1.1), coverage(radius - 3.65, edge)), disc, coverage(radius - 3.52, edge));

    vec3 lamps = sky_colour + key_colour * key_visibility(surface.position, UP);
    vec3 light = 0.65 * colour * lamps * light_level();
    float gloss = floor_fresnel(ray, 0.05, 0.32);
    pixel = vec4(finish(mix(light, with_reflected_performers(reflected_set(point, ray), 0.8), gloss)), 1.0);
}
