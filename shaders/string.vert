// A guitar string, as a band that faces the viewer. It moves too fast to see, so its swing is a blur that shivers.
// The table has for each string: its nut end and radius; its bridge end and swing; the x and the height at which it is
// stopped, and the x and the size of a sideways push.
#include "sheet.glsl"

uniform mat3 to_world;
uniform vec3 eye;
uniform float time;

out Wire {
    vec3 position;
    vec3 side;
    float across;   // from -1 to 1
    float along;    // in turns of its winding, or 0 if it has none
    float cover;    // how much of the band the string fills
    float blur;
} wire;

void main() {
    vec4 nut = texel(3 * sheet_copy()), bridge = texel(3 * sheet_copy() + 1), held = texel(3 * sheet_copy() + 2);
    vec2 place = sheet_place();
    // A fifth of the band lies behind the finger, so that the corner there falls on a vertex.
    float corner = max(max(held.x, held.z), 1e-4), behind = min(5.0 * place.y, 1.0), free = max(1.25 * place.y - 0.25, 0.0);
    float x = corner * behind + (bridge.x - corner) * free, tent = behind - free;
    vec3 at = mix(nut.xyz, bridge.xyz, x / bridge.x);
    at.y += held.x > 0.0 ? tent * (held.y - mix(nut.y, bridge.y, corner / bridge.x)) : 0.0;

    float swing = bridge.w * sqrt(max(sin(3.14159 * free), 0.0));
    at.z += tent * held.w + 0.3 * swing * sin(6.28319 * (13.0 - float(sheet_copy())) * time + 5.0 * free);

    vec3 position = to_world * at;
    float pixel = pixel_size(view_projection * vec4(position, 1.0)), reach = nut.w + 0.7 * swing + 0.7 * pixel;
    wire.side = normalize(cross(to_world[0], eye - position));
    wire.across = 2.0 * place.x - 1.0;
    wire.position = position + wire.side * wire.across * reach;
    wire.along = nut.w > 0.00035 ? x / (0.9 * nut.w) : 0.0;
    wire.cover = nut.w / reach;
    wire.blur = 0.7 * swing / reach;
    gl_Position = view_projection * vec4(wire.position, 1.0);
}
