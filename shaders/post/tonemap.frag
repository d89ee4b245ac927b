// The last pass: depth of field, bloom, tone mapping and the backdrop. At low quality the scene is already tone-mapped.
#include "tonemap.glsl"
#include "defocus.glsl"
#include "backdrop.glsl"

uniform sampler2D source, glare, bloom_map, defocused, defocus_veil;
uniform float bloom_strength;

in vec2 uv;
out vec4 pixel;

float brightest(vec3 colour) {
    return max(max(colour.r, colour.g), colour.b);
}

// The scene's light and coverage, with the half-sized blur mixed in wherever the lens would blur.
vec4 scene_through_lens() {
    vec4 scene = texture(source, uv);
#ifdef USE_DEFOCUS
    vec2 place = uv * vec2(textureSize(source, 0)) / vec2(2 * textureSize(defocused, 0));
    vec4 blurred = vec4(0.0);
    vec2 veil = vec2(0.0), aside = vec2(0.45, 0.2);
    for (int tap = 0; tap < 4; tap++, aside = vec2(-aside.y, aside.x)) {  // these smooth the gather's pattern
        vec2 near = place + aside / vec2(textureSize(defocused, 0));
        blurred += texture(defocused, near);
        veil += texture(defocus_veil, near).xy;
    }
    float share = blurred_share(confusion_radius(texture(scene_depth, uv).x));
    scene = mix(scene, blurred / veil.y, max(share, 0.25 * veil.x));
#endif
    return scene;
}

// Premultiplied sRGB from premultiplied light. The share that is a glow hides only as much as it is bright.
vec4 tonemap_layer(vec3 light, float coverage, float glow_share) {
    vec3 glow = max(tonemap_to_srgb(light * glow_share), 0.0) * sign(glow_share);  // no dither on the backdrop
    vec3 body = clamp(tonemap_to_srgb(light * (1.0 - glow_share) / max(coverage, 1e-4)), 0.0, 1.0);
    return mix(vec4(glow, min(brightest(glow), 1.0)), vec4(body, 1.0), coverage);
}

void main() {
#if HDR
    vec4 scene = scene_through_lens();
    vec3 bloom = bloom_strength * texture(bloom_map, uv).rgb;
#ifdef USE_BACKDROP
    pixel = over_backdrop(tonemap_layer(scene.rgb + bloom * scene.a, min(scene.a, 1.0), texture(glare, uv).a), uv);
#else
    pixel = vec4(tonemap_to_srgb(scene.rgb + bloom), 1.0);
#endif
#else
    pixel = texture(source, uv);
#if defined(USE_BACKGROUND)
    pixel = over_backdrop(pixel, uv);
#elif defined(USE_BACKDROP)
    pixel.a = max(pixel.a, brightest(pixel.rgb));
#else
    pixel.a = 1.0;
#endif
#endif
}
