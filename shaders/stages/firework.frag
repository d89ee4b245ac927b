// A star of a firework.
#include "light_sprite.glsl"
