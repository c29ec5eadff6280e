/* conelight's GI from C, with the least Vulkan around it. The camera faces a wall of a closed room whose walls all glow, so the
 * G-buffer is two cleared images, and the right answer is known: emission / (1 - albedo).
 *
 *   cc -Iinclude examples/furnace.c -Ltarget/release -lconelight -lvulkan -o furnace
 *   LD_LIBRARY_PATH=target/release ./furnace
 */
#include <stdio.h>
#include <stdlib.h>

#include "conelight.h"

#define SIDE 32
#define GI(call) do { if ((call) != CONELIGHT_STATUS_OK) { fprintf(stderr, "%s\n", conelight_last_error()); exit(1); } } while (0)
#define VK(call) do { if ((call) != VK_SUCCESS) { fprintf(stderr, "%s failed\n", #call); exit(1); } } while (0)

static VkPhysicalDevice physical;
static VkDevice device;

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties all;
    vkGetPhysicalDeviceMemoryProperties(physical, &all);
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) || (all.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) info.memoryTypeIndex++;
    VkDeviceMemory memory;
    VK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static const VkImageSubresourceRange WHOLE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT, .oldLayout = from, .newLayout = to, .image = image, .subresourceRange = WHOLE};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static ConelightImage make_image(VkFormat format, VkDeviceMemory *memory) {
    ConelightImage made = {.format = format, .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL, .width = SIDE, .height = SIDE};
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {SIDE, SIDE, 1},
        .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT, .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VK(vkCreateImage(device, &info, NULL, &made.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, made.image, &needs);
    VK(vkBindImageMemory(device, made.image, *memory = allocate(needs, 0), 0));
    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = made.image, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format, .subresourceRange = WHOLE};
    VK(vkCreateImageView(device, &view, NULL, &made.view));
    return made;
}

/* Stands for drawing the G-buffer. */
static void fill(VkCommandBuffer commands, ConelightImage image, VkClearColorValue value) {
    transition(commands, image.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdClearColorImage(commands, image.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &value, 1, &WHOLE);
    transition(commands, image.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, image.layout);
}

static ConelightWorld *make_world(void) {
    static const float CORNERS[] = {-2, -2, -2, 2, -2, -2, -2, 2, -2, 2, 2, -2, -2, -2, 2, 2, -2, 2, -2, 2, 2, 2, 2, 2};
    static const uint32_t INWARDS[] = {0, 1, 3, 0, 3, 2, 4, 7, 5, 4, 6, 7, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3};
    static const float IDENTITY[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    ConelightWorld *world;
    ConelightId mesh, material, room;
    GI(conelight_world_create(CONELIGHT_SHADING_LAMBERT, &world));
    GI(conelight_add_mesh(world, &(ConelightMesh){.positions = CORNERS, .vertex_count = 8, .indices = INWARDS, .index_count = 36}, &mesh));
    GI(conelight_add_material(world, &(ConelightMaterial){.base_color = {0.5f, 0.5f, 0.5f}, .roughness = 1, .emission = {100, 100, 100}}, &material));
    GI(conelight_add_instance(world, mesh, material, IDENTITY, &room));
    return world;
}

int main(void) {
    ConelightOptions options = conelight_default_options();
    options.frames_in_flight = 1;
    ConelightRequirements needs;
    GI(conelight_requirements(&options, SIDE, SIDE, &needs));

    VkInstance instance;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = needs.api_version};
    VK(vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application}, NULL, &instance));
    if (vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) < 0 || !physical) return 1;
    VkDeviceQueueCreateInfo family = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    VK(vkCreateDevice(physical, &(VkDeviceCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &needs.features_1_3,
        .queueCreateInfoCount = 1, .pQueueCreateInfos = &family, .pEnabledFeatures = &needs.features}, NULL, &device));
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT}, NULL, &pool));
    VK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1}, &commands));
    VkDeviceMemory memories[3];
    VkBuffer result;
    VkMemoryRequirements result_needs;
    VK(vkCreateBuffer(device, &(VkBufferCreateInfo){.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 8 * SIDE * SIDE, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT}, NULL, &result));
    vkGetBufferMemoryRequirements(device, result, &result_needs);
    VK(vkBindBufferMemory(device, result, memories[2] = allocate(result_needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT), 0));

    ConelightGi *gi;
    ConelightWorld *world = make_world();
    GI(conelight_gi_create(&(ConelightHost){.get_instance_proc_addr = vkGetInstanceProcAddr, .instance = instance, .physical_device = physical, .device = device}, &options, &gi));
    GI(conelight_gi_update(gi, world));
    /* The camera is at the origin and looks along -Z. Its depth is 0.1 over the distance. */
    ConelightFrame frame = {.struct_size = sizeof frame, .view_from_world = {[0] = 1, [5] = 1, [10] = 1, [15] = 1},
        .clip_from_view = {[0] = 2, [5] = -2, [11] = -1, [14] = 0.1f}, .exposure = 1,
        .depth = make_image(VK_FORMAT_R32_SFLOAT, &memories[0]), .normals = make_image(VK_FORMAT_R16G16B16A16_SFLOAT, &memories[1])};
    for (int left = 90; left > 0; left--) {
        ConelightLighting lighting;
        VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
        fill(commands, frame.depth, (VkClearColorValue){.float32 = {0.1f / 2}});
        fill(commands, frame.normals, (VkClearColorValue){.float32 = {0, 0, 1}});
        GI(conelight_gi_record(gi, commands, &frame, &lighting));
        if (left == 1) {
            VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {SIDE, SIDE, 1}};
            VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
            transition(commands, lighting.diffuse.image, lighting.diffuse.layout, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
            vkCmdCopyImageToBuffer(commands, lighting.diffuse.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, result, 1, &all);
            transition(commands, lighting.diffuse.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, lighting.diffuse.layout);
            vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
        }
        VK(vkEndCommandBuffer(commands));
        VK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE));
        VK(vkQueueWaitIdle(queue));
    }
    const uint16_t *texels;
    VK(vkMapMemory(device, memories[2], 0, VK_WHOLE_SIZE, 0, (void **)&texels));
    uint16_t half = texels[4 * (SIDE * SIDE / 2 + SIDE / 2)];
    printf("%.1f cd/m2, where the right answer is 200\n", (1024 + (half & 1023)) * (double)(1u << (half >> 10 & 31)) / (1 << 25));

    conelight_gi_destroy(gi);
    conelight_world_destroy(world);
    vkDestroyImageView(device, frame.depth.view, NULL);
    vkDestroyImageView(device, frame.normals.view, NULL);
    vkDestroyImage(device, frame.depth.image, NULL);
    vkDestroyImage(device, frame.normals.image, NULL);
    vkDestroyBuffer(device, result, NULL);
    for (int index = 0; index < 3; index++) vkFreeMemory(device, memories[index], NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
