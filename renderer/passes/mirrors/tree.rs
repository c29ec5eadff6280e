//! The scene's triangles on the device, under a four-wide bounding volume hierarchy of two levels.
//!
//! The root has three children: the still mesh, a tree of its instances, and a tree of the movable objects. Each object
//! has a tree of its own in the scene's coordinates, which the device refits to its posed vertices.

use std::ops::Range;

use glam::{Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

use crate::Result;
use crate::gpu::{Buffer, Graph, Push, bind, bind_group, shader_declarations, shader_struct};
use crate::passes::movables::Movables;
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::bvh::{self, Bvh};

const REFIT_LABEL: &str = "gi/mirror_refit";
/// A link with neither of these bits is a node. A leaf has its first triangle from bit 2 on, and their count less one below.
const LEAF_LINK: u32 = 1 << 31;
const INSTANCE_LINK: u32 = 1 << 30;
/// Every device lets a shader bind this much.
const MAX_BUFFER_BYTES: usize = 128 << 20;

shader_struct! {
    pub struct TreeNode {
        /// The minima along x, y and z, then the maxima. Each lane is a child, and an unused one is inside out.
        pub planes: [Vec4; 6],
        pub links: UVec4,
    }
}

shader_struct! {
    pub struct TreeVertex {
        pub position: Vec3,
        /// Ten signed bits for each axis.
        pub normal: u32,
        pub uv: Vec2,
        /// Two halves.
        pub second_uv: u32,
        /// Four bytes, with the roots of the colours.
        pub color: u32,
    }
}

shader_struct! {
    pub struct TreeInstance {
        /// The rows of `prototype_from_scene`.
        pub rows: [Vec4; 3],
        pub root: UVec4,
    }
}

shader_declarations!(const LEAF_LINK, INSTANCE_LINK; struct TreeNode, TreeVertex, TreeInstance;);

pub struct Tree {
    nodes: Buffer,
    /// Three vertices and a material each, in the order of the leaves.
    triangles: Buffer,
    vertices: Buffer,
    instances: Option<Buffer>,
    /// Only with movable objects.
    posed: Option<Posed>,
}

bind_group!(
    Tree,
    |it| tree_nodes = it.nodes,
    tree_triangles = it.triangles,
    tree_vertices = it.vertices,
    tree_instances = it.instances,
    HAS_INSTANCES = it.instances.is_some()
);

/// What follows the movable objects. Their vertices come first among all, in the order that they are posed in.
struct Posed {
    vertex_count: u32,
    roots: Vec<u32>,
    /// Where the tree over their roots starts.
    top: usize,
    /// The nodes of their own trees, the deepest first, and the run of each depth.
    refitted: Buffer,
    depths: Vec<Range<u32>>,
}

#[derive(Default)]
struct Draft {
    nodes: Vec<TreeNode>,
    triangles: Vec<[u32; 4]>,
    vertices: Vec<TreeVertex>,
}

impl Tree {
    /// `None` if the scene is too large for it.
    pub fn new(graph: &mut Graph, scene: &Scene) -> Result<Option<Self>> {
        let instances = &scene.mesh.instances;
        let size = meshes(scene).map(|mesh| mesh.positions.len().max(mesh.triangles.len())).sum::<usize>();
        if size + 2 * instances.all.len() > MAX_BUFFER_BYTES / size_of::<TreeVertex>() {
            return Ok(None);
        }
        let mut draft = Draft { nodes: vec![TreeNode::default()], ..Draft::default() };
        let roots = Vec::from_iter(scene.objects.iter().map(|object| draft.add(&object.mesh)));
        let (posed_nodes, vertex_count) = (1..draft.nodes.len(), draft.vertices.len() as u32);
        let own = draft.add(&scene.mesh);
        let prototypes = Vec::from_iter(instances.prototypes.iter().map(|it| draft.add(&it.mesh)));
        let (placed, boxes) = (draft.nodes.len(), instances.all.iter().map(|it| it.bounds));
        draft.nodes.extend(top_tree(boxes, placed, |instance| INSTANCE_LINK | instance));
        let top = draft.nodes.len();
        // No node of a tree has fewer than two children, unless it is the only one.
        draft.nodes.resize(top + roots.len(), TreeNode::default());
        if size_of_val(&draft.nodes[..]) > MAX_BUFFER_BYTES {
            return Ok(None);
        }
        let is_used = [!scene.mesh.triangles.is_empty(), !instances.all.is_empty(), !roots.is_empty(), false];
        let reach = Vec4::from_array(is_used.map(|is_used| if is_used { 1e18 } else { -1e18 }));
        let links = UVec4::new(own, placed as u32, top as u32, 0);
        draft.nodes[0] = TreeNode { planes: [-reach, -reach, -reach, reach, reach, reach], links };

        let instances = Vec::from_iter(instances.all.iter().map(|it| {
            let rows = Mat4::from(it.scene_from_prototype.inverse()).transpose();
            let root = UVec4::splat(prototypes[it.prototype as usize]);
            TreeInstance { rows: [rows.x_axis, rows.y_axis, rows.z_axis], root }
        }));
        let posed = (!roots.is_empty()).then(|| -> Result<_> {
            let (refitted, depths) = by_depth(&draft.nodes, posed_nodes);
            Ok(Posed {
                vertex_count,
                roots,
                top,
                refitted: graph.buffer_of("gi/mirror_refitted", &refitted)?,
                depths,
            })
        });
        Ok(Some(Self {
            posed: posed.transpose()?,
            nodes: graph.buffer_of("gi/mirror_nodes", &draft.nodes)?,
            triangles: graph.buffer_of("gi/mirror_triangles", &draft.triangles)?,
            vertices: graph.buffer_of("gi/mirror_vertices", &draft.vertices)?,
            instances: (!instances.is_empty())
                .then(|| graph.buffer_of("gi/mirror_instances", &instances))
                .transpose()?,
        }))
    }

    /// Brings the objects to where they are posed.
    pub fn refit(&self, graph: &mut Graph, movables: &Movables) -> Result<()> {
        let Some(posed) = &self.posed else { return Ok(()) };
        let top =
            top_tree(movables.bounds().iter().copied(), posed.top, |object| posed.roots[object as usize]);
        graph.write(REFIT_LABEL, &self.nodes, &[(posed.top, &top[..])])?;
        let bindings = bind![..movables, ..self, count = Push(posed.vertex_count)];
        graph.compute("mirrors/follow", bindings).label(REFIT_LABEL).run(UVec3::new(
            posed.vertex_count,
            1,
            1,
        ))?;
        posed.depths.iter().try_for_each(|run| {
            let bindings =
                bind![..self, refitted = posed.refitted, run = Push(UVec2::new(run.start, run.end))];
            graph.compute("mirrors/refit", bindings).label(REFIT_LABEL).run(UVec3::new(
                run.len() as u32,
                1,
                1,
            ))
        })
    }
}

impl Draft {
    /// Returns the root of the mesh's own triangles.
    fn add(&mut self, mesh: &Mesh) -> u32 {
        let (root, first_vertex) = (self.nodes.len(), self.vertices.len() as u32);
        self.vertices.extend((0..mesh.positions.len()).map(|vertex| tree_vertex(mesh, vertex)));
        let (bvh, leaves) = Bvh::new((0..mesh.triangles.len()).map(|it| Bounds::around(mesh.corners(it))));
        let links = Vec::from_iter(leaves.iter().map(|leaf| {
            let first = self.triangles.len() as u32;
            self.triangles.extend(leaf.chunk_by(PartialEq::eq).map(|same| {
                let [a, b, c] = mesh.triangles[same[0] as usize].map(|vertex| first_vertex + vertex);
                [a, b, c, mesh.materials[same[0] as usize]]
            }));
            LEAF_LINK | first << 2 | (self.triangles.len() as u32 - first - 1)
        }));
        self.nodes.extend(relinked(&bvh, root, |leaf| links[leaf]));
        root as u32
    }
}

/// All that have triangles of their own.
pub fn meshes(scene: &Scene) -> impl Iterator<Item = &Mesh> {
    let prototypes = scene.mesh.instances.prototypes.iter().map(|it| &it.mesh);
    scene.objects.iter().map(|it| &it.mesh).chain([&scene.mesh]).chain(prototypes)
}

fn tree_vertex(mesh: &Mesh, vertex: usize) -> TreeVertex {
    let (normal, extra) = ((mesh.normals[vertex] * 511.0).round().as_ivec3() & 1023, mesh.extra(vertex));
    let color = extra.color().truncate().map(f32::sqrt).extend(extra.color().w);
    TreeVertex {
        position: mesh.positions[vertex],
        normal: (normal.x | normal.y << 10 | normal.z << 20) as u32,
        uv: mesh.uvs[vertex],
        second_uv: bytemuck::cast(extra.second_uv.to_array().map(half::f16::from_f32)),
        color: u32::from_le_bytes((color * 255.0).round().as_u8vec4().to_array()),
    }
}

/// The nodes of a tree as they are when they start at `first`.
fn relinked(bvh: &Bvh, first: usize, link_of: impl Fn(usize) -> u32) -> Vec<TreeNode> {
    let link = |child: u32| match child & bvh::LEAF {
        0 => first as u32 + child,
        _ => link_of((child & !bvh::LEAF) as usize),
    };
    // A shader need not keep to the rules for infinities.
    let finite = |plane: Vec4| plane.clamp(Vec4::splat(-1e18), Vec4::splat(1e18));
    let relink =
        |it: &bvh::Node| TreeNode { planes: it.planes.map(finite), links: it.children.map(link).into() };
    bvh.nodes().iter().map(relink).collect()
}

/// A tree whose leaves are the links of other trees.
fn top_tree(
    boxes: impl Iterator<Item = Bounds>,
    first: usize,
    link_of: impl Fn(u32) -> u32,
) -> Vec<TreeNode> {
    let (bvh, leaves) = Bvh::of_single_items(boxes);
    relinked(&bvh, first, |leaf| link_of(leaves[leaf][0]))
}

/// Some whole trees' nodes, the deepest first, and the run of each depth among them.
fn by_depth(nodes: &[TreeNode], some: Range<usize>) -> (Vec<u32>, Vec<Range<u32>>) {
    let mut depths = vec![0_u32; some.end];
    for index in some.clone() {
        for child in nodes[index].links.to_array().into_iter().filter(|link| link & LEAF_LINK == 0) {
            depths[child as usize] = depths[index] + 1;
        }
    }
    let (mut sorted, mut end) = (Vec::from_iter(some.map(|index| index as u32)), 0);
    sorted.sort_by_key(|&index| std::cmp::Reverse(depths[index as usize]));
    let runs =
        Vec::from_iter(sorted.chunk_by(|&a, &b| depths[a as usize] == depths[b as usize]).map(|same| {
            end += same.len() as u32;
            end - same.len() as u32..end
        }));
    (sorted, runs)
}
