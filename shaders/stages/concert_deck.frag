// The concert's glossy deck: the follow spot, the moving heads' pools, inlaid LEDs, and reflections.
#include "stage_floor.glsl"
#include "concert.glsl"

// What a ray from the deck sees of the LED wall.
vec3 reflected_wall(vec3 point, vec3 ray) {
    float flat_squared = dot(ray.xz, ray.xz) + 1e-6, along = dot(point.xz, ray.xz);
    float room = max(WALL_RADIUS * WALL_RADIUS - dot(point.xz, point.xz), 0.0);
    float reach = (sqrt(along * along + flat_squared * room) - along) / flat_squared, blur = 0.04 + 0.035 * reach;
    vec3 hit = point + reach * ray;
    vec2 coords = wall_coords(hit);
    float beyond = coords.x - SCREEN_HALF_WIDTH;
    float gap = lines(beyond / COLUMN_PITCH - 0.23, 1.0 - COLUMN_WIDTH / COLUMN_PITCH, blur) * step(-0.3, beyond);
    float is_lit = (1.0 - gap) * coverage(hit.z + 0.2, 0.6) * coverage(abs(hit.y - 2.4) - 1.8, 4.0 * blur);
    return led_light(coords, blur) * is_lit;
}

void main() {
    vec3 ray = mirrored_ray(), point = surface.local;
    float spot = follow_spot_pool_behind(point.xz) * key_visibility(surface.position, UP);
    vec3 light = key_colour * spot * (0.05 + (0.095 + 0.12 * wash) * spot);
#if HDR
    for (int index = 0; index < lamp_count; index++) {
        vec3 to_lamp, lamp = lamp_light(index, surface.position, to_lamp);
        light += 0.16 * lamp * to_lamp.y;
    }
#endif
    float radius = length(point.xz);
    float inlay = lines(radius / 3.7, 0.008, fwidth(radius) / 3.7) * step(1.0, radius);
    vec2 blur = 4.0 * fwidth(point.xz) + 1e-4;
    float leds = lines(4.0 * point.x, 0.2, blur.x) * lines(4.0 * point.z, 0.2, blur.y);
    leds *= spreading_bands(0.6 * radius, 0.2) * clamp(radius - 1.2, 0.0, 1.0) * step(radius, 3.7);
    light += accent * (0.3 * inlay + 2.0 * leds * intensity) * (0.5 + intensity + pulse);
    vec3 reflected = reflected_wall(point, ray) * floor_fresnel(ray, 0.08, 0.5);
    pixel = vec4(finish(light + 0.6 * concert_haze(1.0) + with_reflected_performers(reflected, 0.22)), 1.0);
}
