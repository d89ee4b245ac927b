// A material's factors, in the layout of MATERIAL_PARAMS in viewer/scene/materials.py.
uniform vec4 material_params[9];

#define BASE_COLOUR material_params[0]
#define UV_SCALE material_params[1].xy
#define UV_OFFSET material_params[1].zw
#define EMISSIVE material_params[2].rgb
#define ALPHA_CUTOFF material_params[2].a
#define SHADE_COLOUR material_params[3].rgb
#define SHADING_SHIFT material_params[3].a
#define RIM_COLOUR material_params[4].rgb
#define RIM_FRESNEL_POWER material_params[4].a
#define MATCAP material_params[5].rgb
#define RIM_LIFT material_params[5].a
#define OUTLINE_COLOUR material_params[6].rgb
#define OUTLINE_WIDTH material_params[6].a
#define ROUGHNESS material_params[7].x
#define METALLIC material_params[7].y
#define SHADING_TOONY material_params[7].z
#define NORMAL_SCALE material_params[7].w
#define OUTLINE_LIGHTING_MIX material_params[8].x
#define UV_ROTATION material_params[8].y
#define UV_MIRROR material_params[8].zw
