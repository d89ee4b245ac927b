float pixel_noise() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

// From linear light to the display: a filmic curve, gamma, and a dither that keeps dark gradients from banding.
vec3 grade(vec3 light) {
    vec3 filmic = light * (light + 0.29) / (light * (light + 0.72) + 0.235);
    vec3 root = sqrt(clamp(filmic * 1.1, 0.0, 1.0));
    return root * (1.1 - 0.1 * root) + (pixel_noise() - 0.5) / 255.0;  // close to sRGB, with no pow()
}

// The HDR picture holds light squeezed under 1. Otherwise one bright sample would outweigh the rest of its
// pixel, and multisampled edges would stay jagged.
const float KNEE = 0.2;

vec3 squeeze(vec3 light) {
    return light / (KNEE + light);
}

vec3 unsqueeze(vec3 stored) {
    return KNEE * stored / max(1.0 - stored, 0.004);
}
