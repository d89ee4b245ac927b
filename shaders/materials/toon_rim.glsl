// The rim that the stage's back lights draw round a painted figure, and by which a black costume reads in the dark.
#include "lighting.glsl"

float brightest(vec3 light) {
    return max(max(light.r, light.g), max(light.b, 1e-5));
}

// How much of a light from behind catches a surface: a crisp band along the silhouette, on the light's side.
float rim_band(vec3 normal, vec3 view, vec3 to_light) {
    float grazing = 1.0 - abs(dot(normal, view));
    vec3 sideways = to_light - view * dot(to_light, view);
    return smoothstep(0.42, 0.62, grazing * clamp(0.45 + 0.75 * dot(normal, sideways), 0.0, 1.0));
}

// Adds `rim` light to a painted colour, which it brings towards white but never past it. A dark colour also gets a
// faint sheen all the way round.
vec3 with_rim(vec3 colour, vec3 rim, vec3 normal, vec3 view) {
    float grazing = 1.0 - abs(dot(normal, view)), darkness = max(1.0 - 9.0 * brightest(colour), 0.0);
    vec3 sheen = frame_exposure * (rim_colour + key_colour);
    sheen *= darkness * (0.006 + 0.1 * grazing * grazing * grazing) / (0.5 + brightest(sheen));
    rim *= frame_exposure;
    rim *= (0.3 + 0.5 * sqrt(min(colour, 1.0))) / (0.9 + brightest(rim));
    return colour + sheen + rim * max(1.0 - colour, 0.0);
}
