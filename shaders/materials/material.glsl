// Texture sampling, alpha testing and normal mapping, shared by the fragment shaders of all materials.
#include "surface.glsl"
#include "lighting.glsl"
#include "material_params.glsl"

uniform sampler2D base_colour_texture, emissive_texture, normal_texture;
uniform bool is_blended;
in vec2 uv;

// Mirrored repeat is done here, since moderngl's textures can only repeat or clamp.
vec4 sample_texture(sampler2D image) {
    return texture(image, mix(uv, 1.0 - abs(mod(uv, 2.0) - 1.0), UV_MIRROR));
}

// The base colour and opacity. Discards a fragment below the alpha cutoff.
vec4 base_colour() {
    // With materials, the component that other meshes use for roughness is the vertex's opacity.
    vec4 colour = BASE_COLOUR * sample_texture(base_colour_texture) * vec4(surface.colour.rgb, surface.roughness);
    if (colour.a < ALPHA_CUTOFF) discard;
    return vec4(colour.rgb, is_blended ? colour.a : 1.0);
}

// The world normal after normal mapping, flipped on back faces.
// The tangent frame comes from screen-space derivatives, so the mesh needs no tangents.
vec3 shading_normal() {
    vec3 normal = normalize(surface.normal);
    if (NORMAL_SCALE != 0.0) {
        vec3 a = cross(dFdy(surface.position), normal), b = cross(normal, dFdx(surface.position));
        vec3 along_u = a * dFdx(uv.x) + b * dFdy(uv.x), along_v = a * dFdx(uv.y) + b * dFdy(uv.y);
        vec3 mapped = sample_texture(normal_texture).xyz * 2.0 - 1.0;
        float squared_length = max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-30);
        float scale = (gl_FrontFacing ? NORMAL_SCALE : -NORMAL_SCALE) * inversesqrt(squared_length);
        normal = normalize(normal * max(mapped.z, 0.01) + (along_u * mapped.x - along_v * mapped.y) * scale);
    }
    return gl_FrontFacing ? normal : -normal;
}

// The light colour for MToon. Toon colours are meant to be seen as painted, so the stage's lights only tint them.
vec3 toon_light() {
    vec3 light = key_colour + sky_colour + fill_colour;
    float brightest = max(max(light.r, light.g), max(light.b, 0.001));
    return mix(vec3(1.0), light / brightest, 0.4) * clamp(brightest, 0.7, 1.0);
}
