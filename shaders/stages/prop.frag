// A stage's props, under the same light as the performers. They darken towards the floor, for ambient occlusion.
#include "shading.glsl"
#include "stage.glsl"
#include "cutaway.glsl"

uniform float prop_metallic;
uniform vec3 prop_haze;  // light that the air adds

void main() {
    if (is_cut_away(to_set(eye))) discard;
    float occlusion = min(0.6 + abs(to_set(surface.position).y), 1.0);
    vec3 light = shade(surface.position, normalize(surface.normal), surface.colour.rgb, surface.roughness, prop_metallic);
    pixel = vec4(finish(occlusion * light + prop_haze), 1.0);
}
