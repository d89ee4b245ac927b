// Anti-aliasing without multisampling: blurs along an edge, and nowhere else.
uniform sampler2D source;

in vec2 uv;
out vec4 pixel;

// Filtering costs a processor several times what a plain fetch does, so only the blur has it.
float level(ivec2 at, int x, int y) {
    return texelFetch(source, at + ivec2(x, y), 0).g;
}

void main() {
    vec2 size = vec2(textureSize(source, 0));
    ivec2 at = ivec2(clamp(uv * size, vec2(1.0), size - 2.0));
    vec4 corners = vec4(level(at, 1, 1), level(at, 1, -1), level(at, -1, -1), level(at, -1, 1));
    vec2 slope = 0.5 * vec2(dot(corners, vec4(1, 1, -1, -1)), dot(corners, vec4(1, -1, -1, 1)));
    float contrast = length(slope);

    // The nearer an edge is to level or upright, the longer its stair steps, and the farther the blur reaches.
    vec2 along = vec2(-slope.y, slope.x) / (min(abs(slope.x), abs(slope.y)) + 0.25 * contrast + 1e-4);
    along *= 0.32 / size * smoothstep(0.05, 0.14, contrast);
    pixel = vec4(0.5 * (texture(source, uv + along).rgb + texture(source, uv - along).rgb), 1.0);
}
