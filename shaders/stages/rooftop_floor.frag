// The roof after rain: paving slabs, warm under the string lights, with puddles that mirror the sky.
#include "stage_floor.glsl"
#include "rooftop.glsl"

uniform vec3 bulb_light;  // what the string lights cast on the roof below them

const float SLAB = 0.9, PARAPET_HEIGHT = 0.8;  // metres

void main() {
    vec3 point = surface.local, ray = mirrored_ray();
    vec2 coords = point.xz / SLAB, blur = fwidth(coords) + 1e-5;
    float joints = max(lines(coords.x, 0.018, blur.x), lines(coords.y, 0.018, blur.y)), shade = hash(floor(coords));
    float wet = smoothstep(0.4, 0.62, value_noise(0.55 * point.xz + 7.3) + 0.08 * shade) * (1.0 - joints);
    vec3 colour = vec3(0.2, 0.19, 0.2) * (0.85 + 0.3 * shade) * (1.0 - 0.55 * joints - 0.3 * wet);

    float from_wall = max(min(set_size.x - abs(point.x), point.z + set_size.y), 0.0);
    vec3 light = sky_colour + bulb_light * min(0.4 + from_wall, 1.0) / (1.0 + 0.25 * from_wall * from_wall)
        + 0.5 * key_colour * follow_spot_pool(point.xz) * key_visibility(surface.position, UP);

    vec2 to_walls = vec2(set_size.x - point.x * sign(ray.x), point.z + set_size.y) / max(vec2(abs(ray.x), -ray.z), 1e-3);
    float reach = min(to_walls.x, to_walls.y);
    vec3 sky = dusk(ray) * coverage(PARAPET_HEIGHT - reach * ray.y, 0.05 + reach * (0.12 - 0.1 * wet));
    vec3 reflected = with_reflected_performers(sky * floor_fresnel(ray, 0.12, 0.9), 0.3) * (0.25 + 0.75 * wet);
    pixel = vec4(finish(colour * light + reflected), 1.0);
}
