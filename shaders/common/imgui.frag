// Dear ImGui's fragments: a vertex colour times the font atlas or an image.
uniform sampler2D source;

in vec2 uv;
in vec4 tint;
out vec4 pixel;

void main() {
    pixel = tint * texture(source, uv);
}
