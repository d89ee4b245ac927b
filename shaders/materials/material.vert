// The vertex shader of all materials: morph targets, skinning, the UV transform, and the hull of MToon's outline.
#include "skinning.glsl"
#include "material_params.glsl"

uniform sampler2D morph_deltas, outline_width_texture;
uniform bool is_outline;
uniform vec2 resolution;

layout(location = 5) in vec4 uv_and_morph_range;  // the UVs, then this vertex's first morph delta and their count
out vec2 uv;

// A delta is two texels: the position's with the target's index, then the normal's.
vec4 morph_texel(int index) {
    return texelFetch(morph_deltas, ivec2(index % DATA_WIDTH, index / DATA_WIDTH), 0);
}

void main() {
    vec3 morphed_position = position, morphed_normal = normal;
    int first = int(uv_and_morph_range.z), count = morph_texels > 0 ? int(uv_and_morph_range.w) : 0;
    for (int index = first; index < first + count; index++) {
        vec4 delta = morph_texel(2 * index);
        int target = int(delta.w);
        float weight = fetch_data(instance_start() + 1 + 3 * bone_count + target / 4)[target % 4];
        morphed_position += weight * delta.xyz;
        morphed_normal += weight * morph_texel(2 * index + 1).xyz;
    }
    float scale = skin_vertex(morphed_position, morphed_normal), sine = sin(UV_ROTATION), cosine = cos(UV_ROTATION);
    uv = mat2(cosine, -sine, sine, cosine) * (uv_and_morph_range.xy * UV_SCALE) + UV_OFFSET;
    gl_Position = view_projection * vec4(surface.position, 1.0);
    if (is_outline) {
        float view_height = 2.0 * gl_Position.w / length(transpose(view_projection)[1].xyz);  // metres, at this depth
        float width = OUTLINE_WIDTH > 0.0 ? OUTLINE_WIDTH * scale : -OUTLINE_WIDTH * view_height;
        width = max(width, 0.6 * view_height / resolution.y);  // much thinner than a pixel, it would break into dots
        width *= textureLod(outline_width_texture, uv, 0.0).g;
        gl_Position += view_projection * vec4(surface.normal * width, 0.0);
        gl_Position.z += 1e-6 * gl_Position.w;  // keeps an outline of no width behind a double-sided surface
    }
}
