// The cone round a spot light's beam, with a cap. See `beam_grid` in viewer/render/lights.py for the data.
#include "procedural_grid.glsl"

uniform vec3 eye;

flat out vec4 apex;    // from the eye, and the distance from there to the lens
flat out vec4 axis;    // and the distance from the apex to the beam's end
flat out vec3 colour;
flat out vec2 cone;    // the cosine of its half-angle, and the scale that takes the cosine's excess to 1

const float LENS_RADIUS = 0.07;  // metres
const float CLEARANCE = 0.8;     // metres from the eye within which a beam fades, so that it never fogs the picture

void main() {
    int first = 3 * grid_index();
    vec4 place = fetch_data(first), aim = fetch_data(first + 1), light = fetch_data(first + 2);
    float cosine = light.w, slope = sqrt(1.0 - cosine * cosine) / cosine, to_lens = LENS_RADIUS / slope;
    apex = vec4(place.xyz - aim.xyz * to_lens - eye, to_lens);
    axis = vec4(aim.xyz, to_lens + place.w);
    cone = vec2(cosine, aim.w);

    float along = -dot(apex.xyz, axis.xyz);
    float outside = max((length(cross(apex.xyz, axis.xyz)) - 1.02 * slope * along) * cosine, along - axis.w);
    colour = light.rgb * smoothstep(0.2 * CLEARANCE, CLEARANCE, outside);

    vec2 uv = grid_uv();
    vec3 side = normalize(cross(axis.xyz, abs(axis.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    float angle = 6.283185 * fract(uv.x), ring = float(uv.y == 0.5) * slope / cos(3.141593 / float(cells.x));
    vec3 outward = cos(angle) * side + sin(angle) * cross(axis.xyz, side);
    gl_Position = view_projection * vec4(eye + apex.xyz + (axis.xyz + ring * outward) * axis.w * sign(uv.y), 1.0);
}
