// Tone mapping, and the encoding in which every lit shader writes its colour.

// Noise from 0 to 1 that differs between neighbouring pixels (Jimenez 2014).
float interleaved_gradient_noise() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

// From linear light to the display: a filmic curve, gamma, and a dither that keeps dark gradients from banding.
vec3 tonemap_to_srgb(vec3 light) {
    vec3 filmic = light * (light + 0.29) / (light * (light + 0.72) + 0.235);
    vec3 root = sqrt(clamp(filmic * 1.1, 0.0, 1.0));
    return root * (1.1 - 0.1 * root) + (interleaved_gradient_noise() - 0.5) / 255.0;  // close to sRGB, with no pow()
}

// The HDR target holds light compressed below 1 by Reinhard's curve, which can be inverted. Otherwise one bright
// sample would outweigh the rest of its pixel, and multisampled edges would stay jagged.
const float REINHARD_KNEE = 0.2;

vec3 reinhard_encode(vec3 light) {
    return light / (REINHARD_KNEE + light);
}

vec3 reinhard_decode(vec3 encoded) {
    return REINHARD_KNEE * encoded / max(1.0 - encoded, 0.004);
}

uniform float frame_exposure;

// Encodes linear light for the render target. Low quality has no HDR pass, so it tone-maps as it draws.
vec3 finish(vec3 light) {
    light = max(light * frame_exposure, 0.0);  // multisampling extrapolates colours past the edge of a small triangle
#if HDR
    return reinhard_encode(light);
#else
    return tonemap_to_srgb(light);
#endif
}
