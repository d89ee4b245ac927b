// A spot light's beam: the light that haze scatters once towards the eye, summed where the view ray is inside the cone.
#include "tonemap.glsl"
#include "view_rays.glsl"
#include "soft_particles.glsl"

uniform vec3 eye;
uniform vec2 resolution;
uniform float song_time;

flat in vec4 apex, axis;
flat in vec3 colour;
flat in vec2 cone;
out vec4 pixel;

const int STEPS = HDR == 1 ? 4 : 2;
const float SCATTERING = 0.017;  // of the haze, per metre
const float SOFTENING = 0.8;     // square metres added to the inverse-square law, which would burn out the lens

// The density of slowly drifting haze, about 1.
float haze(vec3 position) {
#if HDR
    vec3 drifted = position + song_time * vec3(0.11, -0.07, 0.05);
    vec3 wisps = sin(1.9 * drifted + 1.6 * sin(1.1 * drifted.yzx + 0.13 * song_time));
    return 1.0 + 0.22 * (wisps.x * wisps.y + wisps.y * wisps.z + wisps.z * wisps.x);
#else
    return 1.0;
#endif
}

// The distances between which a unit ray from the eye is inside the beam, and above the floor.
vec2 span_in_beam(vec3 ray) {
    float slope = dot(ray, axis.xyz), start = -dot(apex.xyz, axis.xyz), squared = cone.x * cone.x;
    float a = slope * slope - squared, b = slope * start + squared * dot(ray, apex.xyz);
    float discriminant = b * b - a * (start * start - squared * dot(apex.xyz, apex.xyz));
    vec2 span = (vec2(1.0, -1.0) * sqrt(max(discriminant, 0.0)) - b) / (abs(a) < 1e-7 ? 1e-7 : a);
    if (a > -1e-7) span = slope > 0.0 ? vec2(span.x, 1e6) : vec2(0.0, span.y);  // it never leaves, or never enters

    vec2 ends = (vec2(apex.w, axis.w) - start) / (abs(slope) < 1e-6 ? 1e-6 : slope);
    span = vec2(max(max(span.x, min(ends.x, ends.y)), 0.0), min(span.y, max(ends.x, ends.y)));
    if (ray.y < 0.0 && eye.y > 0.0) span.y = min(span.y, -eye.y / ray.y);
    return span;
}

void main() {
    vec3 ray = view_ray(gl_FragCoord.xy / resolution);
    float stretch = length(ray);
    ray /= stretch;
    vec2 span = span_in_beam(ray);
    vec3 surfaces = vec3(1e6, 1e6, 0.0);
#if HDR
    surfaces = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).xyz * vec3(stretch, stretch, 1.0);
    if (surfaces.x < span.x) surfaces.z = 0.0;  // the depth test has already hidden those samples
#else
    // With no depth to stop at, the beam stands near its far side. It would otherwise veil a figure within it.
    gl_FragDepth = 1.0 - near_plane * stretch / max(mix(span.x, span.y, 0.8), near_plane);
#endif
    float stride = max(min(span.y, surfaces.y) - span.x, 0.0) / float(STEPS), sum = 0.0;
    for (int index = 0; index < STEPS; index++) {
        float from = span.x + stride * float(index);
        vec3 offset = ray * (from + 0.5 * stride) - apex.xyz;
        float along = dot(offset, axis.xyz), from_lens = along - apex.w, left = 1.0 - along / axis.w;
        float inside = clamp((along * inversesqrt(dot(offset, offset)) - cone.x) * cone.y, 0.0, 1.0);
        float seen = 1.0 - surfaces.z * clamp((from + stride - surfaces.x) / (stride + 1e-6), 0.0, 1.0);
        sum += inside * seen * clamp(2.0 * left, 0.0, 1.0) / (from_lens * from_lens + SOFTENING);
    }
    vec3 light = colour * (SCATTERING * sum * stride * haze(eye + ray * (span.x + 0.5 * float(STEPS) * stride)));
    pixel = vec4(finish(light / (1.0 + max(max(light.r, light.g), light.b))), 0.0);
}
