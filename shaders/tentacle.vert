// After the jellyfish, the table has a texel for each tentacle: whose it is, and its share of the way round.
#include "jelly.glsl"

uniform int first_strand;

out vec3 light;
out float across, opacity;

void main() {
    vec2 strand = texel(first_strand + sheet_copy()).xy, place = sheet_place();
    Jelly it = jelly(int(strand.x));
    float around = TAU * strand.y, x = place.y;
    vec3 point = tentacle_point(it, around, x), along = tentacle_point(it, around, x + 0.02) - point;
    point = it.centre + it.radius * point;

    float stout = inversesqrt(texel(it.row + 3).z);
    float width = it.radius * 0.042 * stout * (1.0 - 0.75 * x);
    float drawn = max(width, 1.0 * pixel_size(view_projection * vec4(point, 1.0)));
    across = place.x * 2.0 - 1.0;
    gl_Position = view_projection * vec4(point + across * drawn * normalize(cross(along, point - eye)), 1.0);

    float spark = 0.5 + 0.5 * sin(5.0 * x * it.reach * 0.4 - 2.0 * it.phase + 9.0 * hash(around));
    light = texel(it.row + 7).rgb * clarity(point) * (0.5 + 1.1 * spark * spark + 0.9 * wake_at(it, x * it.reach).w);
    opacity = it.presence * pow(width / drawn, 0.6) * (1.0 - smoothstep(0.5, 1.0, x)) * 0.85;
}
