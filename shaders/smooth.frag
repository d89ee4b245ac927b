// Anti-aliasing without multisampling: blurs along an edge, and nowhere else.
uniform sampler2D source;

in vec2 uv;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0)), diagonal = vec2(0.5, -0.5) * texel;
    vec4 corners = vec4(
        texture(source, uv + 0.5 * texel).g, texture(source, uv + diagonal).g,
        texture(source, uv - 0.5 * texel).g, texture(source, uv - diagonal).g);
    vec2 slope = vec2(dot(corners, vec4(1, 1, -1, -1)), dot(corners, vec4(1, -1, -1, 1)));
    float contrast = length(slope);
    vec2 along = vec2(-slope.y, slope.x) / (min(abs(slope.x), abs(slope.y)) + 0.22 * contrast + 1e-4);
    along *= 0.42 * texel * smoothstep(0.06, 0.16, contrast);
    pixel = vec4(0.5 * (texture(source, uv + along).rgb + texture(source, uv - along).rgb), 1.0);
}
