// Anti-aliasing without multisampling: blurs along an edge, and nowhere else.
uniform sampler2D source;

in vec2 uv;
out vec4 pixel;

vec3 either_side(vec2 step) {
    return 0.5 * (texture(source, uv + step).rgb + texture(source, uv - step).rgb);
}

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0)), diagonal = vec2(0.5, -0.5) * texel;
    vec4 corners = vec4(
        texture(source, uv + 0.5 * texel).g, texture(source, uv + diagonal).g,
        texture(source, uv - 0.5 * texel).g, texture(source, uv - diagonal).g);
    vec2 slope = vec2(dot(corners, vec4(1, 1, -1, -1)), dot(corners, vec4(1, -1, -1, 1)));
    float contrast = length(slope);

    // The nearer an edge is to level or upright, the longer its stair steps, and the farther the blur reaches.
    vec2 along = vec2(-slope.y, slope.x) / (min(abs(slope.x), abs(slope.y)) + 0.25 * contrast + 1e-4);
    along *= texel * smoothstep(0.06, 0.16, contrast);
    pixel = vec4(mix(either_side(0.17 * along), either_side(0.55 * along), 0.45), 1.0);
}
