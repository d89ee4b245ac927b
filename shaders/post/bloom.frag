// One step of bloom: a four-tap blur from one level of the chain into the next smaller or larger.
uniform sampler2D source;

in vec2 uv;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 light = texture(source, uv + texel).rgb + texture(source, uv - texel).rgb
        + texture(source, uv + vec2(texel.x, -texel.y)).rgb + texture(source, uv - vec2(texel.x, -texel.y)).rgb;
    pixel = vec4(light / 4.0, 1.0);
}
