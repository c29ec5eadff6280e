/* conelight: voxel cone-traced global illumination for a Vulkan 1.3 renderer. docs/embedding.md is the guide.
 * cbindgen makes this file from renderer/c_api.
 *
 * A call that fails returns its kind of error, and conelight_last_error() has the message.
 * A pointer is either null, which is an error unless it says otherwise, or valid for the call.
 * A world or a GI is for one thread at a time. Matrices are stored by columns. */

#ifndef CONELIGHT_H
#define CONELIGHT_H

#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

#define CONELIGHT_NORMALS_SIGNED 0

// Times 0.5 plus 0.5.
#define CONELIGHT_NORMALS_UNSIGNED 1

// In two channels, with negative Z folded outwards.
#define CONELIGHT_NORMALS_OCTAHEDRAL 2

#define CONELIGHT_NORMALS_UNSIGNED_OCTAHEDRAL 3

#define CONELIGHT_ROUGHNESS_PERCEPTUAL 0

// Its square.
#define CONELIGHT_ROUGHNESS_ALPHA 1

// One less it.
#define CONELIGHT_ROUGHNESS_SMOOTHNESS 2

#define CONELIGHT_MEMORY_DEVICE 0

// These two must be host-visible, coherent and mapped.
#define CONELIGHT_MEMORY_UPLOAD 1

#define CONELIGHT_MEMORY_READBACK 2

#define CONELIGHT_LIGHT_POINT 0

#define CONELIGHT_LIGHT_SPOT 1

#define CONELIGHT_LIGHT_DIRECTIONAL 2

#define CONELIGHT_LIGHT_RECTANGLE 3

#define CONELIGHT_SHADING_PBR 0

#define CONELIGHT_SHADING_LAMBERT 1

// How a call has ended.
typedef enum ConelightStatus {
  CONELIGHT_STATUS_OK = 0,
  // An argument cannot be used. The message starts with its name, and nothing has changed.
  CONELIGHT_STATUS_BAD_ARGUMENT = 1,
  // The device lacks something, or has failed.
  CONELIGHT_STATUS_DEVICE_ERROR = 2,
  CONELIGHT_STATUS_OUT_OF_MEMORY = 3,
  // A fault in the library. Destroy the object that the call was given.
  CONELIGHT_STATUS_INTERNAL_ERROR = 4,
} ConelightStatus;

// Global illumination for a host's frames. It never submits, waits or touches a queue.
typedef struct ConelightGi ConelightGi;

// What blocks, bounces and gives light. It keeps copies of all that it is given.
typedef struct ConelightWorld ConelightWorld;

// Takes a level from 1 for errors to 4 for details, and a message. Any thread may call it.
typedef void (*ConelightLog)(void *user, uint32_t level, const char *message);

// Start from conelight_default_options(). Any `is_` or `has_` is 0 or 1.
typedef struct ConelightOptions {
  // sizeof(ConelightOptions)
  size_t struct_size;
  // "low", "medium" or "high". Null is "medium".
  const char *quality;
  // Such as "gi.cones=2 gi.resolution=1", or null.
  const char *settings;
  // Where shaders and voxels are kept between runs. With null, nothing is read or written.
  const char *cache_folder;
  // Otherwise Y is up.
  uint32_t is_z_up;
  uint32_t is_left_handed;
  double metres_per_unit;
  // Whether the sky has a depth of 0, and not of 1.
  uint32_t has_reversed_depth;
  // Whether +Y in clip space is the image's first row.
  uint32_t has_clip_y_up;
  uint32_t has_jitter_in_projection;
  // One of CONELIGHT_NORMALS_*.
  uint32_t normals;
  // Otherwise they are in the world's axes.
  uint32_t has_view_normals;
  // One of CONELIGHT_ROUGHNESS_*.
  uint32_t roughness;
  // Of the frame's `material`, from 0 for red.
  uint32_t roughness_channel;
  // The same, or -1 for none.
  int32_t metallic_channel;
  // Multiplies a motion vector into the way from now to the last frame, where the image is 1 wide and 1 high.
  float motion_scale[2];
  uint32_t has_jitter_in_motion;
  // How many frames may be unfinished, counting the one that is being recorded: from 1 to 8.
  uint32_t frames_in_flight;
} ConelightOptions;

// What the GI needs of a device. It needs no extension.
typedef struct ConelightRequirements {
  // For the instance and the device.
  uint32_t api_version;
  // To be enabled, beside the host's own.
  VkPhysicalDeviceFeatures features;
  VkPhysicalDeviceVulkan13Features features_1_3;
  // About the device-local memory for a furnished level.
  uint64_t device_bytes;
  // Host-visible memory. A frame that loads a world takes more for a while.
  uint64_t upload_bytes;
} ConelightRequirements;

typedef struct ConelightMemoryRequest {
  const char *name;
  VkMemoryRequirements requirements;
  // One of CONELIGHT_MEMORY_*.
  uint32_t usage;
  // Otherwise it is for an image with optimal tiling.
  uint32_t is_buffer;
} ConelightMemoryRequest;

typedef struct ConelightMemoryBlock {
  VkDeviceMemory memory;
  uint64_t offset;
  // The address of the block's own first byte, or null.
  void *mapped;
  // Free for the allocator to use.
  uint64_t token;
} ConelightMemoryBlock;

// With both functions null, memory comes straight from the device.
typedef struct ConelightAllocator {
  // Fills the block and returns 1, or returns 0 if there is no room.
  uint32_t (*allocate)(void *user, const struct ConelightMemoryRequest *request, struct ConelightMemoryBlock *block);
  void (*free)(void *user, const struct ConelightMemoryBlock *block);
  void *user;
} ConelightAllocator;

// All of it must outlive the GI.
typedef struct ConelightHost {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  VkInstance instance;
  VkPhysicalDevice physical_device;
  // With the features of conelight_requirements().
  VkDevice device;
  // Whether the instance has VK_EXT_debug_utils. Passes and images then have their names in captures.
  uint32_t has_debug_utils;
  struct ConelightAllocator allocator;
} ConelightHost;

// An image that is ready to be sampled. One with a null view is not there.
typedef struct ConelightImage {
  // It may be null in an image that the host gives.
  VkImage image;
  VkImageView view;
  VkFormat format;
  VkImageLayout layout;
  uint32_t width;
  uint32_t height;
} ConelightImage;

// What the host has drawn. All images have the same size.
typedef struct ConelightFrame {
  // sizeof(ConelightFrame)
  size_t struct_size;
  float view_from_world[16];
  // Perspective or orthographic, with depths from 0 to 1.
  float clip_from_view[16];
  // How many pixels the picture is shifted to the right and down.
  float jitter[2];
  // Whether the camera has jumped.
  uint32_t is_cut;
  // A depth format, or R32_SFLOAT.
  struct ConelightImage depth;
  struct ConelightImage normals;
  // Optional. It holds roughness; with none, all is rough.
  struct ConelightImage material;
  // Optional. With none, only the camera is taken to move.
  struct ConelightImage motion;
  // Optional: the last frame's lit opaque surfaces. Alpha is 0 where they glow, and 1 elsewhere.
  struct ConelightImage previous_color;
  // What that image's cd/m2 were multiplied by, if it is there.
  float previous_exposure;
  // Multiplies the results, to keep them within 16-bit floats.
  float exposure;
  uint32_t wants_froxels;
} ConelightFrame;

// A frame's indirect light in cd/m2, times its exposure. The images are valid until the next frame is recorded.
typedef struct ConelightLighting {
  // Irradiance / pi. Multiply it by the diffuse albedo.
  struct ConelightImage diffuse;
  // The radiance that the specular lobe sees. Multiply it by the lobe's albedo.
  struct ConelightImage glossy;
  // The 3D image that conelight.glsl reads, if it was asked for.
  struct ConelightImage froxels;
  VkSampler sampler;
} ConelightLighting;

// Names something in a world. It is never 0.
typedef uint64_t ConelightId;

// As in glTF. Zeros give a black, polished, opaque surface.
typedef struct ConelightMaterial {
  // Linear.
  float base_color[3];
  float roughness;
  // In cd/m2, from the front.
  float emission[3];
  float metallic;
  // The share that passes straight through, tinted by the base colour.
  float transmission;
  // Above 0, there are holes where the base colour's texture has less alpha.
  float alpha_cutoff;
  // These multiply their colours. 0 is none.
  ConelightId base_color_texture;
  ConelightId emission_texture;
} ConelightMaterial;

// Triangles of one material. The front of one is the side that (b - a) x (c - a) points to.
typedef struct ConelightMesh {
  // Three numbers for each vertex.
  const float *positions;
  // The same, or null for flat shading.
  const float *normals;
  // Two numbers for each vertex, or null. V runs down a texture.
  const float *uvs;
  size_t vertex_count;
  // Three for each triangle.
  const uint32_t *indices;
  size_t index_count;
} ConelightMesh;

// Its kind says which of the fields count.
typedef struct ConelightLight {
  // One of CONELIGHT_LIGHT_*.
  uint32_t kind;
  float position[3];
  // The way that the light travels.
  float direction[3];
  // Colour times candela, or times lux if it is directional.
  float intensity[3];
  // Where it has faded out. 0 is nowhere.
  float range;
  // Of a spot, in degrees from its axis.
  float inner_angle;
  float outer_angle;
  // A rectangle's width and height, and the direction of its width.
  float size[2];
  float width_along[3];
  // Whether it shines through everything.
  uint32_t is_shadowless;
} ConelightLight;

// Writes three numbers: the radiance in cd/m2 towards a unit direction.
typedef void (*ConelightSky)(void *user, const float *direction, float *radiance);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last call that failed. It is never null, and valid until the next one fails.
const char *conelight_last_error(void);

// Has the library's messages go to a function, or with null nowhere, as they do at first.
void conelight_set_log(ConelightLog callback, void *user);

// Call it before making the device.
enum ConelightStatus conelight_requirements(const struct ConelightOptions *options,
                                            uint32_t width,
                                            uint32_t height,
                                            struct ConelightRequirements *requirements);

// Makes a GI, which lights an empty world until it is updated.
enum ConelightStatus conelight_gi_create(const struct ConelightHost *host,
                                         const struct ConelightOptions *options,
                                         struct ConelightGi **gi);

// Lights a world as it is now, from the next frame on.
enum ConelightStatus conelight_gi_update(struct ConelightGi *gi, struct ConelightWorld *world);

// Records a frame's GI into commands that are outside a render pass.
//
// They are submitted once, to the same queue as all others, and in the order of these calls. Those of `frames_in_flight` calls
// ago have finished. A barrier has made the frame's images visible to sampled reads in compute shaders.
enum ConelightStatus conelight_gi_record(struct ConelightGi *gi,
                                         VkCommandBuffer commands,
                                         const struct ConelightFrame *frame,
                                         struct ConelightLighting *lighting);

// Records a picture of the volume into the commands of the last frame, which must still be recording. `output` is "voxels",
// "voxel-albedo", "links", "levels" or "steps".
enum ConelightStatus conelight_gi_record_debug_view(struct ConelightGi *gi,
                                                    const char *output,
                                                    struct ConelightImage *image);

// The device must have finished all that it has recorded. Null does nothing.
void conelight_gi_destroy(struct ConelightGi *gi);

// Metres, right-handed with Y up, reversed depth, Vulkan's clip space, plain normals in the world, and two frames in flight.
struct ConelightOptions conelight_default_options(void);

// Makes an empty world under a black sky. `shading` is one of CONELIGHT_SHADING_*, and says whether surfaces have a specular lobe.
enum ConelightStatus conelight_world_create(uint32_t shading,
                                            struct ConelightWorld **world);

// Null does nothing. A GI goes on with what it last took from the world.
void conelight_world_destroy(struct ConelightWorld *world);

// Adds an sRGB picture that repeats: four bytes for each texel, with rows from the top.
enum ConelightStatus conelight_add_texture(struct ConelightWorld *world,
                                           uint32_t width,
                                           uint32_t height,
                                           const uint8_t *rgba,
                                           size_t byte_count,
                                           ConelightId *added);

// Fails while a material uses it.
enum ConelightStatus conelight_remove_texture(struct ConelightWorld *world, ConelightId texture);

// Adds a material.
enum ConelightStatus conelight_add_material(struct ConelightWorld *world,
                                            const struct ConelightMaterial *material,
                                            ConelightId *added);

// Changes it on all its instances.
enum ConelightStatus conelight_set_material(struct ConelightWorld *world,
                                            ConelightId changed,
                                            const struct ConelightMaterial *material);

// Fails while an instance uses it.
enum ConelightStatus conelight_remove_material(struct ConelightWorld *world, ConelightId material);

// Adds a mesh.
enum ConelightStatus conelight_add_mesh(struct ConelightWorld *world,
                                        const struct ConelightMesh *mesh,
                                        ConelightId *added);

// Changes it in all its instances.
enum ConelightStatus conelight_set_mesh(struct ConelightWorld *world,
                                        ConelightId changed,
                                        const struct ConelightMesh *mesh);

// Fails while an instance uses it.
enum ConelightStatus conelight_remove_mesh(struct ConelightWorld *world, ConelightId mesh);

// Adds a light.
enum ConelightStatus conelight_add_light(struct ConelightWorld *world,
                                         const struct ConelightLight *light,
                                         ConelightId *added);

// Moves or changes a light. It is quick from the second time on.
enum ConelightStatus conelight_set_light(struct ConelightWorld *world,
                                         ConelightId changed,
                                         const struct ConelightLight *light);

// To switch one off for a while, it is quicker to give it no intensity.
enum ConelightStatus conelight_remove_light(struct ConelightWorld *world, ConelightId light);

// Places a mesh by a matrix of 16 numbers.
enum ConelightStatus conelight_add_instance(struct ConelightWorld *world,
                                            ConelightId mesh,
                                            ConelightId material,
                                            const float *transform,
                                            ConelightId *added);

// It is quick from the second time on. To have the first done ahead, move it to where it is.
enum ConelightStatus conelight_move_instance(struct ConelightWorld *world,
                                             ConelightId instance,
                                             const float *transform);

// Its mesh and its material stay.
enum ConelightStatus conelight_remove_instance(struct ConelightWorld *world, ConelightId instance);

// Sets the sky's mean radiance: three numbers in cd/m2.
enum ConelightStatus conelight_set_sky(struct ConelightWorld *world, const float *radiance);

// Asks `sky` for every direction before it returns. Leave the sun out, and add it as a light.
enum ConelightStatus conelight_set_sky_by_direction(struct ConelightWorld *world, ConelightSky sky, void *user);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CONELIGHT_H */
