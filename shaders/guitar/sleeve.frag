// A sleeve of ribbed wool, which fades into the background.
#include "room.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float grazing = 1.0 - max(dot(normal, normalize(eye - surface.position)), 0.0);
    float rib_phase = 60.0 * normalize(surface.local.xz - 0.004).x;
    float ribs = 1.0 + 0.25 * sin(rib_phase) * max(1.0 - 0.5 * fwidth(rib_phase), 0.0);
    vec3 light = key_colour * key_visibility(surface.position, normal) * max(dot(normal, key_direction), 0.0);
    light = surface.colour.rgb * ribs * (light + ambient_light(normal)) * (1.0 + 1.5 * grazing * grazing);
    pixel = vec4(finish(mix(light, room_background(), (1.0 - smoothstep(-0.4, -0.27, surface.local.y)))), 1.0);
}
