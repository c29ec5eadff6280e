//! The tower's materials.

use glam::vec3;

use super::super::kit::{Finish, Kit, patterns};
use super::LAMP_COLOR;

pub const SCHEMES: usize = 5;
/// A feature wall and the upholstery that goes with it.
const SCHEME_COLORS: [[[f32; 3]; 2]; SCHEMES] = [
    [[0.06, 0.3, 0.34], [0.75, 0.42, 0.05]],
    [[0.62, 0.2, 0.1], [0.06, 0.2, 0.36]],
    [[0.25, 0.38, 0.2], [0.6, 0.16, 0.07]],
    [[0.75, 0.52, 0.14], [0.05, 0.27, 0.2]],
    [[0.12, 0.19, 0.42], [0.66, 0.3, 0.24]],
];
/// In cd/m². A ceiling light gives about 1,500 lumens, and a floor lamp about 800.
const DIFFUSER_RADIANCE: f32 = 2400.0;
const SHADE_RADIANCE: f32 = 650.0;

#[derive(Clone, Copy)]
pub struct Scheme {
    pub wall: Finish,
    pub cloth: Finish,
    pub canvas: Finish,
}

pub struct Finishes {
    pub brick: Finish,
    pub stone: Finish,
    pub plaster: Finish,
    pub boards: Finish,
    pub tiles: Finish,
    pub wood: Finish,
    pub walnut: Finish,
    pub enamel: Finish,
    pub iron: Finish,
    pub brass: Finish,
    pub linen: Finish,
    pub runner: Finish,
    pub stair_carpet: Finish,
    pub rug: Finish,
    pub leaves: Finish,
    pub green: Finish,
    pub diffuser: Finish,
    pub shade: Finish,
    pub schemes: [Scheme; SCHEMES],
}

impl Finishes {
    pub fn new(kit: &mut Kit) -> Self {
        let plaster = kit.textured("bare plaster", patterns::plaster());
        let cloth = kit.textured("cloth", patterns::cloth());
        let wood = kit.textured("wood", patterns::wood());
        Self {
            brick: kit.textured("brick", patterns::brick()),
            stone: kit.textured("stone", patterns::ashlar()),
            plaster: kit.tinted("plaster", plaster, [0.8, 0.79, 0.76]),
            boards: kit.textured("boards", patterns::boards()),
            tiles: kit.textured("tiles", patterns::chequers()),
            wood,
            walnut: kit.tinted("walnut", wood, [0.42, 0.33, 0.3]),
            enamel: kit.paint("enamel", [0.8, 0.8, 0.78], 0.35),
            iron: kit.paint("iron", [0.03, 0.035, 0.04], 0.45),
            brass: kit.metal("brass", [0.92, 0.68, 0.3], 0.3),
            linen: kit.tinted("linen", cloth, [0.84, 0.81, 0.75]),
            runner: kit.textured("runner", patterns::carpet(vec3(0.55, 0.03, 0.025), vec3(0.7, 0.46, 0.13))),
            stair_carpet: kit.tinted("stair carpet", cloth, [0.55, 0.03, 0.025]),
            rug: kit.textured("rug", patterns::carpet(vec3(0.66, 0.62, 0.54), vec3(0.08, 0.12, 0.2))),
            leaves: kit.paint("leaves", [0.07, 0.26, 0.04], 0.45),
            green: kit.textured("greenery", patterns::greenery()),
            diffuser: kit.glow("diffuser", LAMP_COLOR * DIFFUSER_RADIANCE),
            shade: kit.glow("shade", LAMP_COLOR * SHADE_RADIANCE),
            schemes: std::array::from_fn(|number| Scheme {
                wall: kit.tinted("feature wall", plaster, SCHEME_COLORS[number][0]),
                cloth: kit.tinted("upholstery", cloth, SCHEME_COLORS[number][1]),
                canvas: kit.textured("canvas", patterns::landscape(number)),
            }),
        }
    }
}
