// The roof after rain: paving slabs with a painted circle, and puddles that mirror the sky and the string lights.
#include "stage_floor.glsl"
#include "rooftop.glsl"

const float SLAB = 0.75, PARAPET_HEIGHT = 0.8, BULB_GAP = 3.0 / 7.0;  // metres, as in rooftop.py

// What a ray from the roof sees. Each bulb is drawn out into a streak, as on any wet street.
vec3 reflected_set(vec3 point, vec3 ray, float wet) {
    float reach = reach_to_walls(point, ray), blur = 0.05 + reach * (0.1 - 0.07 * wet);
    vec3 hit = point + reach * ray;
    float along = hit.z > 0.01 - set_size.y ? hit.z : hit.x;
    float streak = lines(along / BULB_GAP, 0.16, 0.1 + 0.035 * reach) * coverage(abs(hit.y - 2.2) - 0.3, 1.2);
    return dusk(ray) * coverage(PARAPET_HEIGHT - hit.y, blur) + 4.0 * bulb_light * streak * wet;
}

void main() {
    vec3 point = surface.local, ray = mirrored_ray();
    vec2 coords = point.xz / SLAB + 0.5, blur = fwidth(coords) + 1e-5;
    float joints = max(lines(coords.x, 0.022, blur.x), lines(coords.y, 0.022, blur.y)), tone = hash(floor(coords));
    float damp = value_noise(0.9 * point.xz + vec2(3.4, 7.3));
#if HDR
    damp += 0.16 * (value_noise(4.0 * point.xz) - 0.5);
#endif
    float wet = smoothstep(0.36, 0.56, damp) * (1.0 - joints);
    float circle = coverage(abs(length(point.xz) - 2.3) - 0.07, blur.x + blur.y) * (0.5 + 0.5 * tone);
    vec3 colour = mix(vec3(0.115, 0.115, 0.145) * (0.8 + 0.4 * tone), vec3(0.7, 0.6, 0.4), circle);
    colour *= 1.0 - 0.6 * joints - 0.35 * wet;

    float from_wall = max(min(set_size.x - abs(point.x), point.z + set_size.y), 0.0);
    vec3 light = sky_colour + 1.2 * bulb_light * min(0.3 + from_wall, 1.0) / (1.0 + 0.3 * from_wall * from_wall)
        + vec3(1.5, 1.15, 0.8) * key_colour * follow_spot_pool(point.xz) * key_visibility(surface.position, UP);
    vec3 reflected = reflected_set(point, ray, wet) * floor_fresnel(ray, 0.25, 1.0);
    pixel = vec4(finish(colour * light + with_reflected_performers(reflected, 0.4) * (0.2 + 0.8 * wet)), 1.0);
}
