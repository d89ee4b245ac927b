// The rim that the stage's back lights draw round a painted figure, and by which a black costume reads in the dark.
#include "lighting.glsl"

const float RIM_TINT = 0.8;                    // the share of the light's hue that a rim takes
const float GLOSS = 0.08, BLACK_GLOSS = 0.33;  // the rim light that any colour reflects, and that black does
const float NEAR_BLACK = 0.06;                 // the lightness below which a colour needs more than its own rim

float brightest(vec3 light) {
    return max(max(light.r, light.g), max(light.b, 1e-5));
}

// A light with only a share of its hue, and the same brightest channel.
vec3 tinted(vec3 light, float tint) {
    return mix(vec3(brightest(light)), light, tint);
}

// How much of a light from behind catches a surface: a thin, soft band along the silhouette, on the light's side.
float rim_band(vec3 normal, vec3 view, vec3 to_light) {
    float grazing = 1.0 - abs(dot(normal, view));
    vec3 sideways = to_light - view * dot(to_light, view);
    return smoothstep(0.38, 0.8, grazing * clamp(0.3 + 0.95 * dot(normal, sideways), 0.0, 1.0));
}

// Lightens a painted colour by the `rim` light that it reflects, with the screen operator, which never blows it out.
// A near-black colour reflects as a gloss would, and a dark one also gets a faint sheen all the way round.
vec3 with_rim(vec3 colour, vec3 rim, vec3 normal, vec3 view) {
    float grazing = 1.0 - abs(dot(normal, view)), lightness = min(brightest(colour), 1.0);
    vec3 sheen = frame_exposure * (rim_colour + key_colour);
    sheen *= max(1.0 - 9.0 * lightness, 0.0) * (0.008 + 0.13 * grazing * grazing * grazing) / (0.5 + brightest(sheen));

    float gloss = mix(BLACK_GLOSS, GLOSS, min(lightness / NEAR_BLACK, 1.0));
    vec3 reflectance = gloss + colour * inversesqrt(lightness);  // its own hue, at a lightness nearer to white
    float strength = frame_exposure * brightest(rim);
    vec3 caught = tinted(rim, RIM_TINT) / brightest(rim) * strength / (0.8 + strength);
    return colour + sheen + max(1.0 - colour, 0.0) * min(caught * reflectance, 1.0);
}
