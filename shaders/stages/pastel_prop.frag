// The pastel set's soft shapes. Their shaded sides are a deeper colour and never grey, and smooth ones have a glint.
#include "shading.glsl"
#include "pastel.glsl"

void main() {
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position), colour = surface.colour.rgb;
    float occlusion = min(0.7 + 0.6 * abs(to_set(surface.position).y), 1.0) * ambient_visibility();
    float lit = smoothstep(-0.35, 0.95, dot(normal, key_direction)) * occlusion;
    vec3 shaded = colour * (0.35 + 0.65 * colour) * (0.3 + sky_colour * paints[2]);
    vec3 bright = colour * (0.7 + 0.3 * min(colour, 1.0)) * (sky_colour + 0.65 * key_colour) * light_level();
    vec3 light = mix(shaded, bright, lit);

    float grazing = 1.0 - max(dot(normal, view), 0.0), gloss = 1.0 - surface.roughness;
    float glint = smoothstep(0.96, 0.995, dot(normal, normalize(view + key_direction)));
    light += 0.3 * grazing * grazing * grazing * pastel_sky(0.0) + gloss * gloss * glint * key_colour;
    pixel = vec4(finish(light), 1.0);
}
