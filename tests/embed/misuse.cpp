// Prints the message of each wrong call. It is C++, to show that the header is.
#include <cstdio>

#include "conelight.h"

static void refused(ConelightStatus status) { std::printf("%s\n", status == CONELIGHT_STATUS_BAD_ARGUMENT ? conelight_last_error() : "not refused"); }

int main() {
    ConelightWorld *world;
    ConelightGi *gi;
    ConelightId id;
    ConelightRequirements needs;
    ConelightLighting lighting;
    ConelightOptions options = conelight_default_options();
    ConelightHost host = {};
    ConelightLight light = {};
    ConelightMaterial material = {};
    const float points[16] = {};
    const uint32_t indices[] = {0, 1, 3};
    ConelightMesh mesh = {points, nullptr, nullptr, 3, indices, 3};
    if (conelight_world_create(CONELIGHT_SHADING_PBR, &world) != CONELIGHT_STATUS_OK) return 1;

    refused(conelight_world_create(0, nullptr));
    refused(conelight_world_create(7, &world));
    refused(conelight_add_mesh(world, nullptr, &id));
    refused(conelight_add_mesh(world, &mesh, &id));
    mesh.index_count = 2;
    refused(conelight_add_mesh(world, &mesh, &id));
    mesh.positions = nullptr;
    refused(conelight_add_mesh(world, &mesh, &id));
    refused(conelight_add_texture(world, 2, 2, reinterpret_cast<const uint8_t *>(points), 15, &id));
    material.base_color_texture = 5;
    refused(conelight_add_material(world, &material, &id));
    light.kind = 9;
    refused(conelight_add_light(world, &light, &id));
    refused(conelight_add_instance(world, 1, 1, points, &id));
    refused(conelight_remove_instance(world, 0));
    refused(conelight_gi_create(&host, &options, &gi));
    refused(conelight_gi_update(nullptr, world));
    refused(conelight_gi_record(nullptr, nullptr, nullptr, &lighting));
    options.frames_in_flight = 0;
    options.settings = "gi.cones=2";
    refused(conelight_requirements(&options, 8, 8, &needs));
    options.settings = "gi.cone=2";
    refused(conelight_requirements(&options, 8, 8, &needs));
    options.struct_size = 8;
    refused(conelight_requirements(&options, 8, 8, &needs));
    conelight_gi_destroy(nullptr);
    conelight_world_destroy(world);
}
