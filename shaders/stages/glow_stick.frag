// A glow stick.
#include "light_sprite.glsl"
