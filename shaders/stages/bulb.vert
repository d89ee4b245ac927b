// Lamps and their haloes, which fade out next to the lens.
// The data holds two texels for each: its position and its halo's radius, then its light.
#include "sprite.glsl"
#include "cutaway.glsl"

void main() {
    vec4 bulb = fetch_data(2 * grid_index());
    vec3 set_eye = to_set(eye);
    vec3 centre = bulb.xyz + 0.6 * bulb.w * normalize(set_eye - bulb.xyz);  // clear of its own fitting
    vec3 light = fetch_data(2 * grid_index() + 1).rgb;
    float opacity = is_cut_away(set_eye) ? 0.0 : smoothstep(4.0, 8.0, distance(set_eye, bulb.xyz) / bulb.w);
    emit_sprite(centre, vec2(bulb.w * set_placement.w), 0.0, light, opacity);
}
