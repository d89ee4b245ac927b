// A finished picture at some opacity, to blend over another.
uniform sampler2D source;
uniform float opacity;

in vec2 uv;
out vec4 pixel;

void main() {
    pixel = vec4(texture(source, uv).rgb, opacity);
}
