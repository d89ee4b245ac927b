// Anti-aliasing without multisampling, in the manner of FXAA (Lottes 2009): blurs along an edge, and nowhere else.
#include "backdrop.glsl"

uniform sampler2D source;

in vec2 uv;
out vec4 pixel;

// Green stands for brightness. A software renderer pays several times more for a filtered sample than for this fetch.
float luma(ivec2 centre, int x, int y) {
    vec4 texel = texelFetch(source, centre + ivec2(x, y), 0);
#ifdef USE_BACKGROUND
    return texel.g + texel.a;  // so that every silhouette is an edge
#else
    return texel.g;
#endif
}

void main() {
    vec2 size = vec2(textureSize(source, 0));
    ivec2 centre = ivec2(clamp(uv * size, vec2(1.0), size - 2.0));
    vec4 corners = vec4(luma(centre, 1, 1), luma(centre, 1, -1), luma(centre, -1, -1), luma(centre, -1, 1));
    vec2 gradient = 0.5 * vec2(dot(corners, vec4(1, 1, -1, -1)), dot(corners, vec4(1, -1, -1, 1)));
    float contrast = length(gradient);

    // The nearer an edge is to horizontal or vertical, the longer its stair steps, and the farther the blur reaches.
    vec2 along = vec2(-gradient.y, gradient.x) / (min(abs(gradient.x), abs(gradient.y)) + 0.25 * contrast + 1e-4);
    along *= 0.32 / size * smoothstep(0.05, 0.14, contrast);
    pixel = 0.5 * (texture(source, uv + along) + texture(source, uv - along));
#ifdef USE_BACKGROUND
    pixel = over_backdrop(pixel, uv);
#else
    pixel.a = 1.0;
#endif
}
