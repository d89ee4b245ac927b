// The rim that the stage's back lights draw round a painted figure, and by which a black costume reads in the dark.
#include "lighting.glsl"

float brightest(vec3 light) {
    return max(max(light.r, light.g), max(light.b, 1e-5));
}

// How much of a light from behind catches a surface: a crisp band along the silhouette, on the light's side.
float rim_band(vec3 normal, vec3 view, vec3 to_light) {
    float grazing = 1.0 - abs(dot(normal, view));
    vec3 sideways = to_light - view * dot(to_light, view);
    return smoothstep(0.33, 0.5, grazing * clamp(0.3 + 0.95 * dot(normal, sideways), 0.0, 1.0));
}

// Lightens a painted colour towards the hue of the `rim` light that it catches. Adding that would blow it out.
// A dark colour also gets a faint sheen all the way round.
vec3 with_rim(vec3 colour, vec3 rim, vec3 normal, vec3 view) {
    float grazing = 1.0 - abs(dot(normal, view)), lightness = min(brightest(colour), 1.0);
    vec3 sheen = frame_exposure * (rim_colour + key_colour);
    sheen *= max(1.0 - 9.0 * lightness, 0.0) * (0.008 + 0.13 * grazing * grazing * grazing) / (0.5 + brightest(sheen));
    vec3 caught = mix(rim / brightest(rim), vec3(1.0), 0.1 + 0.2 * lightness) * (0.55 + 0.55 * sqrt(lightness));
    float strength = frame_exposure * brightest(rim);
    return mix(colour + sheen, max(caught, colour), 0.8 * strength / (0.8 + strength));
}
