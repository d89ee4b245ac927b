// Screen-space ambient occlusion from depth alone: how far nearby points rise over a surface.
#include "view_rays.glsl"

uniform sampler2D depths;

out vec4 pixel;

const float RADIUS = 0.45;      // metres
const float MAX_RADIUS = 0.12;  // picture heights

// The surface at a texel, from the eye. Beyond the picture's edge there is none.
vec3 point_at(ivec2 texel) {
    ivec2 size = textureSize(depths, 0), inside = clamp(texel, ivec2(0), size - 1);
    float stored = max(texelFetch(depths, inside, 0).r, float(inside != texel));
    return view_ray((vec2(texel) + 0.5) / vec2(size)) * linear_depth(stored);
}

// The step along the surface to the next texel. Of the two sides it takes the nearer, which is not across an edge.
vec3 tangent(ivec2 texel, vec3 point, ivec2 direction) {
    vec3 ahead = point_at(texel + direction) - point, behind = point - point_at(texel - direction);
    return dot(ahead, ahead) < dot(behind, behind) ? ahead : behind;
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    float depth = linear_depth(texelFetch(depths, texel, 0).r), view_height = 2.0 * length(ndc_to_ray[1]) * depth;
    vec3 point = point_at(texel);
    vec3 across = tangent(texel, point, ivec2(1, 0)), up = tangent(texel, point, ivec2(0, 1));
    vec3 normal = normalize(cross(across, up));
    float bulge = 0.05 * (length(across) + length(up));  // of a curved surface over the plane through those texels
    float radius = min(RADIUS, MAX_RADIUS * view_height);
    float reach = radius / view_height * float(textureSize(depths, 0).y);  // texels

    // The spiral's turn repeats every four texels each way, which is just what the blur averages.
    float pattern = float((texel.x & 3) + 4 * (texel.y & 3)), hidden = 0.0;
    for (int tap = 0; tap < OCCLUSION_TAPS; tap++) {
        float angle = 2.399963 * float(tap) + 6.283185 * pattern * 7.0 / 16.0;
        float along = 1.0 + reach * (float(tap) + pattern / 16.0) / float(OCCLUSION_TAPS);
        vec3 offset = point_at(texel + ivec2(round(along * vec2(cos(angle), sin(angle))))) - point;
        float apart = length(offset) + 1e-6;
        hidden += max((dot(offset, normal) - bulge) / apart - 0.08, 0.0) * clamp(2.0 - apart / radius, 0.0, 1.0);
    }
    pixel = vec4(max(1.0 - 2.4 * hidden / float(OCCLUSION_TAPS), 0.15), depth, 0.0, 0.0);
}
