// Tone mapping, and the encoding in which every lit shader writes its colour.
uniform float frame_exposure;

// Noise from 0 to 1 that differs between neighbouring pixels (Jimenez 2014).
float interleaved_gradient_noise() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

// A filmic curve from light to the display's linear colour. It passes white at about 3.9, and tends to 1.1.
vec3 filmic_curve(vec3 light) {
    return 1.1 * light * (light + 0.29) / (light * (light + 0.72) + 0.235);
}

vec3 inverse_filmic_curve(vec3 shown) {
    vec3 a = 1.1 - shown, b = 0.319 - 0.72 * shown;
    return (sqrt(b * b + 0.94 * a * shown) - b) / (2.0 * a);
}

// Close to sRGB's encoding, with no pow(), and with a dither that keeps dark gradients from banding.
vec3 dithered_gamma(vec3 shown) {
    vec3 root = sqrt(clamp(shown, 0.0, 1.0));
    return root * (1.1 - 0.1 * root) + (interleaved_gradient_noise() - 0.5) / 255.0;
}

vec3 tonemap_to_srgb(vec3 light) {
    return dithered_gamma(filmic_curve(light));
}

// Painted colours, such as a toon's, skip the filmic curve, which would grey them. They only roll off near white.
vec3 painted_curve(vec3 colour) {
    vec3 excess = max(colour - 0.85, 0.0);
    return colour - excess * excess / (excess + 0.15);
}

const float PAINTED_ALPHA = 1.0625;  // marks a painted colour in the HDR target, where others have at most 1
const float MAX_SCENE_LIGHT = 50.0;  // keeps a glint from blooming into a flickering blob

// Encodes exposed light for the render target. Low quality has no HDR target, so it tone-maps as it draws.
vec3 encode_light(vec3 light) {
    light = max(light, 0.0);  // multisampling extrapolates colours past the edge of a small triangle
#if HDR
    return min(light, MAX_SCENE_LIGHT);
#else
    return tonemap_to_srgb(light);
#endif
}

// Exposes and encodes linear light.
vec3 finish(vec3 light) {
    return encode_light(light * frame_exposure);
}

// The alpha with which `encoded` looks about `opacity` opaque. In linear light a bright line would look far bolder.
float perceptual_opacity(vec3 encoded, float opacity) {
#if HDR
    float boldness = (0.2 + dot(encoded, vec3(0.3, 0.55, 0.15))) / 0.28;
    return opacity / (opacity + (1.0 - opacity) * boldness);
#else
    return opacity;
#endif
}
