// The colour of the sky at the horizon, into which distant ground fades.
const vec3 HORIZON_COLOUR = vec3(0.52, 0.72, 0.95);
