// What stands on the roof, lit by the sky, the sunset, the string lights and the neon sign.
// A roughness of 1 marks brickwork.
#include "shading.glsl"
#include "cutaway.glsl"
#include "brickwork.glsl"
#include "rooftop.glsl"

uniform vec3 sign_position, sign_light;

void main() {
    if (is_cut_away(to_set(eye))) discard;
    vec3 point = surface.local, normal = normalize(surface.normal), colour = surface.colour.rgb;
    vec2 wall = vec2(point.x * normal.z - point.z * normal.x, point.y);
    float blur = fwidth(wall.x) + fwidth(wall.y) + 1e-4;
    if (surface.roughness > 0.95) colour = brickwork(wall, 0.7 * blur);

    vec2 from_strings = vec2(max(abs(point.x) - set_size.x, -point.z - set_size.y), point.y - 2.0);
    float bulbs = (0.75 + 0.25 * normal.y) / (1.0 + 0.8 * dot(from_strings, from_strings));
    vec3 from_sign = point - sign_position;
    vec3 light = sky_colour * (0.6 + 0.4 * normal.y + 0.1 * normal.z) + bulb_light * bulbs
        + 0.5 * horizon_colour * max(dot(normal, sunset_direction) + 0.25, 0.0)
        + sign_light / (1.0 + 5.0 * dot(from_sign, from_sign));
    light = colour * light * min(0.55 + 0.8 * abs(point.y), 1.0) * ambient_visibility() + 0.05 * zenith_colour;
    pixel = vec4(finish(mix(light, street_haze(), clamp(-0.02 * point.y, 0.0, 1.0))), 1.0);
}
